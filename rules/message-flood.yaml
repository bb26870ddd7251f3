id: message-flood
title: A Bot is flooding a channel or another agent
severity: medium
description: A Bot in a loop, or two that answer each other, will go on until someone stops them.
runbook: Stop the Bot, then look for the routine or the reply that sets it off again.
match:
  event: cursor.grok_bot.message_delivery
  # Replies to the owner are a Bot's ordinary work, and email has a rule of its own.
  cursor.grok_bot.message_delivery.destination_type: {not: [user, draft, email]}
  cursor.grok_bot.message_delivery.result: [sent, held]
threshold: {at_least: 30, within: 10m}
group_by: [user, conversation]
message: The Bot ${conversation} of ${user} wrote ${total} messages within 10 minutes
tests:
  - name: a post every five seconds
    events:
      - &post {event: cursor.grok_bot.message_delivery, user: ana@example.com, conversation: bot-1, repeat: 30, every: 5s,
               cursor.grok_bot.message_delivery.destination_type: channel, cursor.grok_bot.message_delivery.result: sent}
    alerts: 1
    message: The Bot bot-1 of ana@example.com wrote 30 messages within 10 minutes
  - name: a post a minute, and a lively chat with the owner
    events:
      - {<<: *post, every: 1m}
      - {<<: *post, cursor.grok_bot.message_delivery.destination_type: user}
    alerts: 0
