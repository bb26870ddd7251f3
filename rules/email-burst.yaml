id: email-burst
title: A Bot sent a burst of email
severity: medium
description: >-
  Email can go to anyone, in the company's name, and cannot be called back. The export does not say whether a
  recipient is an outsider, so every email counts.
runbook: Read the sent mail. If it is not a mailing that the owner asked for, stop the Bot and tell the recipients.
match:
  event: cursor.grok_bot.message_delivery
  cursor.grok_bot.message_delivery.destination_type: email
  cursor.grok_bot.message_delivery.result: sent
threshold: {at_least: 10, within: 10m}
group_by: [user, conversation]
message: The Bot ${conversation} of ${user} sent ${total} emails within 10 minutes
tests:
  - name: ten emails in five minutes
    events:
      - &email {event: cursor.grok_bot.message_delivery, user: ana@example.com, conversation: bot-1, repeat: 10, every: 30s,
                cursor.grok_bot.message_delivery.destination_type: email, cursor.grok_bot.message_delivery.result: sent}
    alerts: 1
    message: The Bot bot-1 of ana@example.com sent 10 emails within 10 minutes
  - name: nine emails, and drafts and held mail that went nowhere
    events:
      - {<<: *email, repeat: 9}
      - {<<: *email, cursor.grok_bot.message_delivery.destination_type: draft}
      - {<<: *email, cursor.grok_bot.message_delivery.result: held}
    alerts: 0
