# Sorts a batch of support requests, and drafts a reply to each for a person to approve.
# A rejected reply is left out, and the others still go on.
#
#   remit agent add sorter --instructions 'You sort support requests.' --tools ''
#   remit agent add writer --instructions 'Write short, plain texts from what you find in this folder.'
#   remit workflow apply examples/support-replies.yaml --publish
#   remit workflow run support-replies --input-file requests.txt
#
# `remit workflow secret support-replies` lets your help desk start it by webhook.
# It sends to the channels team and ops, which an admin adds with `remit channel add`.
name: support-replies
description: Drafts a reply to each support request, and raises an alarm for an outage.
steps:
  - id: sort
    agent: sorter
    prompt: |
      List each request below with its sender and its question, and say whether it reports an outage.

      {{ input }}
    shape:
      requests: [{sender: text, question: text, outage: boolean}]
  - id: each
    for_each: steps.sort.json.requests
    max: 20
    do:
      - id: serious
        if: item.outage
        then:
          - id: alarm
            deliver: {channel: ops, subject: An outage is reported, text: "{{ item.sender }}: {{ item.question }}"}
      - id: reply
        agent: writer
        prompt: "Answer this from the documentation in this folder, addressed to {{ item.sender }}: {{ item.question }}"
      - id: check
        approval: {approvers: [owner], show: "{{ steps.reply.output }}", hours: 24, on_reject: continue}
  - id: send
    deliver: {channel: team, subject: Replies that are ready to send, text: "{{ steps.each.output }}"}
