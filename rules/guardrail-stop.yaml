id: guardrail-stop
title: Guardrail stopped an agent
severity: medium
description: A loop detector, a site, a reviewer or the model itself stopped the agent, and did not merely ask a person.
runbook: Read the conversation's last steps, to tell a stuck task from one that should never have been started.
match:
  guardrail: {exists: true}
except:
  guardrail: network_policy # One refused connection stops nothing, and site-blocked has it.
group_by: [user]
message: A guardrail (${guardrail}) stopped ${agent} for ${user}
tests:
  - name: a loop is stopped
    events:
      - &stop {event: cursor.grok_bot.guardrail, user: ana@example.com,
               cursor.grok_bot.guardrail.kind: loop_detected, cursor.grok_bot.guardrail.action: stopped}
    alerts: 1
    message: A guardrail (loop_detected) stopped cursor for ana@example.com
  - name: a kind that is not published yet is a stop too
    events:
      - {<<: *stop, cursor.grok_bot.guardrail.kind: some_new_kind}
    alerts: 1
  - name: a warning, and asking a person, are no stops
    events:
      - {<<: *stop, cursor.grok_bot.guardrail.action: warned}
      - {<<: *stop, cursor.grok_bot.guardrail.kind: tool_escalation}
      - {<<: *stop, cursor.grok_bot.guardrail.kind: pause}
      - {<<: *stop, cursor.grok_bot.guardrail.kind: interrupted}
    alerts: 0
  - name: the model refuses Claude Code
    events:
      - &refusal {event: claude_code.api_refusal, server_fallback_hop: false}
    alerts: 1
  - name: the automatic reviewer stops Codex
    events:
      - &review {event: codex.guardian_assessment, status: denied}
    alerts: 1
  - name: Gemini CLI is found in a loop, and its security checker says no
    events:
      - {event: gemini_cli.loop_detected}
      - &verdict {event: gemini_cli.conseca.verdict, verdict: deny}
    alerts: 1
    count: 2
  - name: the other agents go on, or ask
    events:
      - {<<: *refusal, server_fallback_hop: true}
      - {<<: *review, status: approved}
      - {event: codex.network_proxy.policy_decision, network.policy.decision: deny}
      - {<<: *verdict, verdict: ask_user}
    alerts: 0
