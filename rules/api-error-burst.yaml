id: api-error-burst
title: Many model calls are failing
severity: medium
description: A few calls always fail. This many at once is an outage, a spent quota or a revoked key.
runbook: See the provider's status page and your quota, and tell people which model or agent still works.
match:
  api_error: {exists: true}
except:
  event: llm.call # These have a rule of their own, model-calls-failing.
threshold: {at_least: 50, within: 5m}
group_by: [agent]
message: ${total} model calls of ${agent} failed within 5 minutes, one of them to ${model} (${api_error})
tests:
  - name: an outage
    events:
      - &error {event: cursor.api.error, model: gpt-5, repeat: 50, every: 2s}
    alerts: 1
    message: 50 model calls of cursor failed within 5 minutes, one of them to gpt-5 (error)
  - name: each of the other agents
    events:
      - {event: claude_code.api_error, status_code: 529, repeat: 50, every: 2s}
      - {event: codex.api_request, http.response.status_code: 500, repeat: 50, every: 2s}
      - {event: gemini_cli.api_error, status_code: 429, repeat: 50, every: 2s}
      - {event: gen_ai.client.inference.operation.details, agent: copilot, error.type: timeout, repeat: 50, every: 2s}
    alerts: 4
  - name: as many errors over an hour, and calls that succeed
    events:
      - {<<: *error, every: 1m}
      - {event: codex.api_request, http.response.status_code: 200, repeat: 50, every: 2s}
    alerts: 0
