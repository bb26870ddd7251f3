id: site-blocked
title: A site blocked a Bot
severity: low
description: The site does not want automated visitors, and may go on to block the account that the Bot uses.
runbook: Give the Bot an API or a connector for that site, or take the site out of its task.
match:
  event: cursor.grok_bot.guardrail
  cursor.grok_bot.guardrail.kind: bot_blocked
group_by: [cursor.grok_bot.guardrail.target_host]
dedupe: 24h
message: ${cursor.grok_bot.guardrail.target_host} blocked a Bot of ${user} (${cursor.grok_bot.guardrail.detector})
tests:
  - name: a challenge page, though the Bot goes on
    events:
      - &blocked {event: cursor.grok_bot.guardrail, user: ana@example.com, cursor.grok_bot.guardrail.kind: bot_blocked,
                  cursor.grok_bot.guardrail.action: continued, cursor.grok_bot.guardrail.detector: cloudflare_challenge,
                  cursor.grok_bot.guardrail.target_host: shop.example.com}
    alerts: 1
    message: shop.example.com blocked a Bot of ana@example.com (cloudflare_challenge)
  - name: another kind of guardrail
    events:
      - {<<: *blocked, cursor.grok_bot.guardrail.kind: loop_detected}
    alerts: 0
