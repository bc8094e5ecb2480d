# One agent writes release notes and another checks them against the commits, for up to three rounds.
# Once you have approved the text, it goes into CHANGELOG.md.
#
#   remit agent add writer --instructions 'Write short, plain texts from what you find in this folder.'
#   remit agent add critic --instructions 'Check each claim against the code and its history.' --tools shell,read_file
#   remit workflow apply examples/release-notes.yaml --publish
#   remit workflow run release-notes --input v1.4.0
name: release-notes
description: Writes and checks the notes for the commits since a tag, and adds them to the changelog.
steps:
  - id: polish
    while: "!steps.check.json.sound"
    max: 3
    do:
      - id: write
        agent: writer
        prompt: |
          Write release notes for the commits since {{ input }}. Answer with the notes alone.
          If a check of your last draft follows, avoid the faults that it names.

          {{ previous }}
      - id: check
        agent: critic
        prompt: |
          Check these notes against the commits since {{ input }}. Quote each faulty sentence, and say what is wrong.

          {{ steps.write.output }}
        shape: {sound: boolean, faults: [text]}
  - id: review
    approval:
      approvers: [owner]
      show: "{{ steps.write.output }}"
      hours: 72
  - id: file
    agent: writer
    prompt: |
      Put these notes at the top of CHANGELOG.md, word for word:

      {{ steps.review.output }}
