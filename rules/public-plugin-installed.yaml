id: public-plugin-installed
title: A public plugin was installed
severity: low
description: A plugin adds skills and hooks that someone outside the company wrote, and that run with the agent's access.
runbook: Check who publishes it and what it contains. If people need it, offer it in your own marketplace.
match:
  - {event: cursor.plugin.installed, cursor.plugin.scope: public}
  # Claude Code says only whether the marketplace is official, so a company's own counts too.
  - {event: claude_code.plugin_installed, marketplace.is_official: false}
group_by: [agent, cursor.plugin.name, plugin.name]
dedupe: 24h
message: ${user} installed a plugin for ${agent}
tests:
  - name: many people install one public plugin
    events:
      - &install {event: cursor.plugin.installed, user: "dev${n}@example.com", cursor.plugin.name: helper,
                  cursor.plugin.scope: public, repeat: 3, every: 1h}
    alerts: 1
    count: 3
  - name: a plugin for Claude Code from a third party
    events:
      - &third {event: claude_code.plugin_installed, plugin.name: helper, marketplace.is_official: "false"}
    alerts: 1
  - name: the company's marketplace, and the official one
    events:
      - {<<: *install, cursor.plugin.scope: private_marketplace}
      - {<<: *third, marketplace.is_official: "true"}
    alerts: 0
