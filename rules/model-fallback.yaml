id: model-fallback
title: An agent fell back to another model
severity: low
description: The answer came later than it should have, and maybe from a weaker or dearer model than the one chosen.
runbook: Read the error of the call that was rolled back. If the count keeps growing, change the first choice.
match:
  - {event: llm.call, llm.discarded: true}
  - {event: llm.call, llm.attempt: {gt: 1}}
  - {event: claude_code.api_refusal, server_fallback_hop: true}
group_by: [agent]
message: A call from ${agent} to ${model} was part of a fallback
tests:
  - name: the attempt that was rolled back and the next one are one alert
    events:
      - &call {event: llm.call, agent: helpdesk, llm.model.id: big, llm.attempt: 1, llm.discarded: true}
      - {<<: *call, llm.model.id: small, llm.attempt: 2, llm.discarded: false, at: 5s}
    alerts: 1
    count: 2
    message: A call from helpdesk to big was part of a fallback
  - name: a refusal that Claude Code retried on another model
    events:
      - {event: claude_code.api_refusal, server_fallback_hop: true}
    alerts: 1
  - name: a later round of the first attempt, and a refusal that was final
    events:
      - {<<: *call, llm.round: 2, llm.discarded: false}
      - {event: claude_code.api_refusal, server_fallback_hop: false}
    alerts: 0
