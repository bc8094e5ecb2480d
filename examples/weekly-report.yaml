# A report on the week's work, which you read and correct before the team gets it.
#
#   remit agent add writer --instructions 'Write short, plain reports from what you find in this folder.'
#   remit workflow apply examples/weekly-report.yaml --publish
#   remit workflow schedule weekly-report 'weekly fri 15:00'
#
# It sends to the channels team and ops, which an admin adds with `remit channel add`.
name: weekly-report
description: Sums up the week's commits, and sends that to the team once it is approved.
steps:
  - id: draft
    agent: writer
    prompt: |
      Read the git log of the last seven days, and write a report of at most 200 words.
      Use the word "urgent" only if something cannot wait until Monday.
      {{ input }}
  - id: review
    approval:
      approvers: [owner]
      show: "{{ steps.draft.output }}"
      hours: 48
      on_timeout: end
  - id: route
    if: steps.review.output.mentions("urgent")
    then:
      - id: alert
        deliver: {channel: ops, subject: Something in this week's report is urgent, text: "{{ steps.review.output }}"}
  - id: send
    deliver: {channel: team, subject: This week, text: "{{ steps.review.output }}"}
