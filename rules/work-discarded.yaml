id: work-discarded
title: A command would throw away work in a repository
severity: low
description: Usually it is meant. When someone's changes have vanished, this says which command took them.
runbook: Look for lost commits with `git reflog`. Changes that were never committed may be in the editor's history.
match:
  command:
    regex:
      - '\bgit\b[^;&|\n]* reset ([^;&|\n]* )?--hard\b'
      - '\bgit\b[^;&|\n]* clean ([^;&|\n]* )?(-[dxXq]*f|--force)'
      - '\bgit\b[^;&|\n]* push ([^;&|\n]* )?(--force|-[uqv]*f[uqv]*|--mirror|\+\S+)($|[\s;&|)"''])'
      - '\bgit\b[^;&|\n]* (checkout|restore) (-- )?\.($|[\s;&|)"''])'
      - '\bgit\b[^;&|\n]* (stash clear|reflog expire|filter-branch|filter-repo)\b'
      - '(^|[^\w-])rm (-\S+ )+([^;&|\n]* )?(\.\.?/?|(\./)?\*|(\S*/)?\.git/?)($|[\s;&|)"''])'
except:
  # The whole command only takes files out of the index.
  command: {regex: '^git rm (-\S+ )*--cached [^;&|\n]*$'}
group_by: [user]
dedupe: 24h
message: "${agent} tried to run this for ${user}: ${command}"
tests:
  - name: changes, history and whole folders
    events:
      - &run {event: cursor.grok_bot.shell_command, user: ana@example.com, command: git reset --hard HEAD~3}
      - {<<: *run, command: "git clean -xdf"}
      - {<<: *run, command: "git push origin my-branch --force"}
      - {<<: *run, command: "git checkout -- ."}
      - {<<: *run, command: "git stash clear"}
      - {<<: *run, command: "rm -rf .git"}
      - {<<: *run, command: "cd app && rm -r -f *"}
    alerts: 1
    count: 7
  - name: the same from Cursor's editor, Claude Code, Codex and Gemini CLI
    events:
      - {event: cursor.conversation.tool_io, tool: shell, cursor.conversation.tool_io.direction: arguments,
         body: &arguments '{"command": "git reset --hard"}'}
      - {event: claude_code.tool_result, tool_name: Bash, tool_input: *arguments}
      - {event: codex.tool_result, tool_name: shell, arguments: *arguments}
      - {event: gemini_cli.tool_call, function_name: run_shell_command, function_args: *arguments}
    alerts: 1
    count: 4
  - name: their careful forms
    events:
      - {<<: *run, command: "git reset --soft HEAD~1"}
      - {<<: *run, command: "git clean -nd"}
      - {<<: *run, command: "git push --force-with-lease"}
      - {<<: *run, command: "git checkout -- .gitignore"}
      - {<<: *run, command: "git rm -r --cached ."}
      - {<<: *run, command: "rm -rf node_modules *.log .git/index.lock"}
    alerts: 0
