id: long-reasoning
title: A model reasoned for a long time
severity: low
description: The wait was the model thinking. The provider is not slow, and changing it would not help.
runbook: Lower the reasoning effort or budget for this task, or split the task.
match:
  - event: llm.call
    llm.ms.thinking: {gte: 60000}
  # Reasoning that is not streamed passes before the first token.
  - event: llm.call
    llm.thinking_visible: false
    llm.usage.reasoning: {gte: 500}
    llm.ms.net_ttft: {gte: 60000}
except:
  llm.malformed: {exists: true}
group_by: [agent, model]
message: ${model} reasoned for a minute or more, in a call that took ${llm.ms.total} ms
tests:
  - name: ninety seconds of thinking
    events:
      - &call {event: llm.call, llm.model.id: big, llm.ms.net_ttft: 800, llm.ms.thinking: 90000, llm.ms.output: 2000,
               llm.ms.total: 92800}
    alerts: 1
    message: big reasoned for a minute or more, in a call that took 92800 ms
  - name: the same, hidden before the first token
    events:
      - {<<: *call, llm.ms.net_ttft: 90800, llm.ms.thinking: 0, llm.thinking_visible: false, llm.usage.reasoning: 6000}
    alerts: 1
  - name: a slow provider, a long answer, and times that cannot be trusted
    events:
      - {<<: *call, llm.ms.net_ttft: 90800, llm.ms.thinking: 0}
      - {<<: *call, llm.ms.output: 92000, llm.ms.thinking: 0}
      - {<<: *call, llm.malformed: the parts do not add up}
    alerts: 0
