id: slow-provider
title: A model's provider is slow to respond
severity: medium
description: Calls wait a long time for their first token, so the delay is in the provider's queue or in the network.
runbook: See the provider's status page, and any proxy in between. Move to another model or region until it passes.
match:
  ttft_ms: {gte: 15000}
except:
  # Reasoning that is not streamed also passes before the first token.
  llm.thinking_visible: false
  llm.usage.reasoning: {gte: 500}
threshold: {at_least: 5, within: 10m}
group_by: [agent, model]
dedupe: 4h
message: ${total} calls from ${agent} to ${model} waited 15 seconds or more for a first token, within 10 minutes
tests:
  - name: five slow starts
    events:
      - &call {event: llm.call, agent: helpdesk, llm.model.id: big, llm.ms.net_ttft: 30000, repeat: 5, every: 1m}
    alerts: 1
    message: 5 calls from helpdesk to big waited 15 seconds or more for a first token, within 10 minutes
  - name: Claude Code and Codex report them too
    events:
      - {event: claude_code.api_request, model: big, ttft_ms: 30000, repeat: 5, every: 1m}
      - {event: codex.turn_ttft, model: big, duration_ms: "30000", repeat: 5, every: 1m}
    alerts: 2
  - name: long reasoning, streamed or hidden, and long answers
    events:
      - {<<: *call, llm.ms.net_ttft: 800, llm.ms.thinking: 90000}
      - {<<: *call, llm.thinking_visible: false, llm.usage.reasoning: 6000}
      - {<<: *call, llm.ms.net_ttft: 800, llm.ms.output: 90000}
    alerts: 0
  - name: a slow start now and then
    events:
      - {<<: *call, every: 10m}
    alerts: 0
