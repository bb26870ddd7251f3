id: cost-over-budget
title: A person's agents are over the daily budget
severity: medium
description: Spending this far above the usual is often a loop that nobody is watching. The amounts are estimates.
runbook: Ask the person what is running. To set your own budget, override this rule's `threshold`.
match:
  cost_usd: {gt: 0}
  user: {exists: true}
threshold: {sum: cost_usd, at_least: 300, within: 24h}
group_by: [user]
message: ${user} has spent ${total} US dollars within 24 hours
tests:
  - name: Cursor and Claude Code add up
    events:
      - &cost {event: cursor.cost.usage, user: ana@example.com, value: 50, repeat: 5, every: 1h}
      - {event: claude_code.api_request, user: ana@example.com, cost_usd: 50, at: 6h}
    alerts: 1
    message: ana@example.com has spent 300 US dollars within 24 hours
  - name: as much over a week, and spending that belongs to nobody
    events:
      - {<<: *cost, repeat: 7, every: 24h}
      - {event: cursor.cost.usage, value: 900}
    alerts: 0
