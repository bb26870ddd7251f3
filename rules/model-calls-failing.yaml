id: model-calls-failing
title: Calls to a model keep failing
severity: medium
description: Retries and fallbacks hide these failures, but someone waits through each of them.
runbook: Read the error. Mend the key or the quota if it names one; otherwise see the provider's status page.
match:
  event: llm.call
  api_error: {exists: true}
except:
  llm.stop_reason: aborted
threshold: {at_least: 5, within: 10m}
group_by: [agent, model]
message: "${total} calls to ${model} failed within 10 minutes: ${llm.error_message}"
tests:
  - name: five failures, of which two were rolled back
    events:
      - &failed {event: llm.call, llm.model.id: big, llm.stop_reason: error, llm.error_message: overloaded,
                 repeat: 3, every: 1m}
      - {<<: *failed, llm.discarded: true, repeat: 2, at: 4m}
    alerts: 1
    message: "5 calls to big failed within 10 minutes: overloaded"
  - name: a failure now and then, and calls that a person cancelled
    events:
      - {<<: *failed, repeat: 6, every: 5m}
      - {<<: *failed, repeat: 6, llm.stop_reason: aborted}
    alerts: 0
