id: long-answer
title: A model took a long time to write its answer
severity: low
description: The wait came after the first token and the reasoning, while the answer itself was being written.
runbook: If the tokens are many, ask for edits in place of whole files, or cap the output. If few, the stream was slow.
match:
  event: llm.call
  llm.ms.output: {gte: 60000}
except:
  llm.malformed: {exists: true}
group_by: [agent, model]
message: ${model} took ${llm.ms.output} ms to write ${llm.usage.output} tokens
tests:
  - name: ninety seconds of output
    events:
      - &call {event: llm.call, llm.model.id: big, llm.ms.net_ttft: 800, llm.ms.thinking: 0, llm.ms.output: 90000,
               llm.usage.output: 7000}
    alerts: 1
    message: big took 90000 ms to write 7000 tokens
  - name: a slow provider, long reasoning, and times that cannot be trusted
    events:
      - {<<: *call, llm.ms.net_ttft: 90000, llm.ms.output: 800}
      - {<<: *call, llm.ms.thinking: 90000, llm.ms.output: 800}
      - {<<: *call, llm.malformed: the parts do not add up}
    alerts: 0
