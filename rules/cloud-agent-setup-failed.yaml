id: cloud-agent-setup-failed
title: A cloud agent's set-up failed
severity: low
description: The agent never started on its task. A broken install command fails every run in the same way.
runbook: Read the run's set-up log, and run the environment's install command on a fresh checkout.
match:
  event: cursor.cloud_agent.setup
  cursor.cloud_agent.setup.kind: failed
group_by: [cursor.cloud_agent.setup.reason]
dedupe: 24h
message: "The set-up of ${conversation} failed for ${user}: ${cursor.cloud_agent.setup.reason}"
tests:
  - name: the install command fails
    events:
      - {event: cursor.cloud_agent.setup, user: ana@example.com, conversation: bc-1,
         cursor.cloud_agent.setup.kind: failed, cursor.cloud_agent.setup.reason: install_command_failed}
    alerts: 1
    message: "The set-up of bc-1 failed for ana@example.com: install_command_failed"
  - name: a set-up that completes
    events:
      - {event: cursor.cloud_agent.setup, cursor.cloud_agent.setup.kind: started}
      - {event: cursor.cloud_agent.setup, cursor.cloud_agent.setup.kind: completed, at: 2m}
    alerts: 0
