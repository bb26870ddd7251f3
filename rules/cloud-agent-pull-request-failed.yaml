id: cloud-agent-pull-request-failed
title: A cloud agent could not open its pull request
severity: low
description: The work is done and paid for, but no reviewer will see it.
runbook: Check Cursor's access to the repository, then open the pull request from the agent's branch.
match:
  event: cursor.cloud_agent.pull_request
  cursor.cloud_agent.pull_request.kind: creation_failed
group_by: [vcs.repository.url]
dedupe: 24h
message: The cloud agent ${conversation} of ${user} could not open a pull request
tests:
  - name: creation fails
    events:
      - {event: cursor.cloud_agent.pull_request, user: ana@example.com, conversation: bc-1,
         cursor.cloud_agent.pull_request.kind: creation_failed}
    alerts: 1
    message: The cloud agent bc-1 of ana@example.com could not open a pull request
  - name: one is opened, and closed without a merge
    events:
      - {event: cursor.cloud_agent.pull_request, cursor.cloud_agent.pull_request.kind: opened}
      - {event: cursor.cloud_agent.pull_request, cursor.cloud_agent.pull_request.kind: closed, at: 1h}
    alerts: 0
