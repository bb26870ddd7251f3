id: site-blocked
title: An agent was kept from a site
severity: low
description: The site does not want automated visitors, or your network policy does not allow it.
runbook: If the task needs the site, give the agent an API for it, or allow it. If not, ask why the agent went there.
match:
  - {event: cursor.grok_bot.guardrail, cursor.grok_bot.guardrail.kind: bot_blocked}
  - {guardrail: network_policy}
group_by: [cursor.grok_bot.guardrail.target_host, server.address]
dedupe: 24h
message: ${agent} was kept from a site, while working for ${user}
tests:
  - name: a challenge page, though the Bot goes on
    events:
      - &blocked {event: cursor.grok_bot.guardrail, user: ana@example.com, cursor.grok_bot.guardrail.kind: bot_blocked,
                  cursor.grok_bot.guardrail.action: continued, cursor.grok_bot.guardrail.target_host: shop.example.com}
    alerts: 1
    message: cursor was kept from a site, while working for ana@example.com
  - name: Codex's network policy refuses two hosts
    events:
      - &refused {event: codex.network_proxy.policy_decision, network.policy.decision: deny,
                  server.address: "cdn${n}.example.com", repeat: 2}
    alerts: 2
  - name: another kind of guardrail, and a question about a host
    events:
      - {<<: *blocked, cursor.grok_bot.guardrail.kind: loop_detected}
      - {<<: *refused, network.policy.decision: ask}
    alerts: 0
