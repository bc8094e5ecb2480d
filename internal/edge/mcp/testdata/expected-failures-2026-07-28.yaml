server:
  # Only tools pass through the gate, so Remit's lists of resources and prompts are
  # empty, and there is nothing to complete. These want particular ones.
  - completion-complete
  - input-required-result-non-tool-request
  - prompts-get-embedded-resource
  - prompts-get-simple
  - prompts-get-with-args
  - prompts-get-with-image
  - resources-read-binary
  - resources-read-text
  - resources-templates-read

  # Remit never asks the agent's client anything, and reads no answer from it. Such an
  # answer is no person's decision, and a connector may not use the agent's model.
  - input-required-result-basic-elicitation
  - input-required-result-basic-list-roots
  - input-required-result-basic-sampling
  - input-required-result-capability-check
  - input-required-result-missing-input-response
  - input-required-result-multi-round
  - input-required-result-multiple-input-requests
  - input-required-result-request-state
  - input-required-result-result-type
  - input-required-result-tampered-state
  - input-required-result-validate-input:sep-2322-error-on-protocol-error

  # These want a tool that needs a capability of the client. For the reason above, none does.
  - server-stateless:sep-2575-missing-capability-http-400
  - server-stateless:sep-2575-server-rejects-undeclared-capability

# Not scored by the suite, and failing:
#   tasks-*: Remit does not offer this extension. action_status does its job for every client.
#   http-custom-header-server-validation: Remit judges the body, and neither reads nor passes on Mcp-Param headers.
