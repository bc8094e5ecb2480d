server:
  # Only tools pass through the gate, so Remit's lists of resources and prompts are
  # empty, and there is nothing to complete. These want particular ones.
  - completion-complete
  - prompts-get-embedded-resource
  - prompts-get-simple
  - prompts-get-with-args
  - prompts-get-with-image
  - resources-read-binary
  - resources-read-text
  - resources-subscribe
  - resources-templates-read
  - resources-unsubscribe

  # Remit never asks the agent's client anything. An answer from there is no
  # person's decision, and a connector may not use the agent's model.
  - elicitation-sep1034-defaults
  - elicitation-sep1330-enums
  - tools-call-elicitation
  - tools-call-sampling

  # A connector is shared, and its log does not say whose call a line is about, so it is not passed on.
  - tools-call-with-logging

  # A warning that there is no session id. The server is stateless.
  - server-sse-multiple-streams:server-sse-multiple-streams-session

# Not scored by the suite, and failing:
#   server-sse-polling: a stream is not resumed. An agent repeats its call instead, and joins the stored card.
