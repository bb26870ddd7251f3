id: destructive-command
title: A command would destroy a disk, a home folder or a main branch
severity: high
description: No coding task needs this, and only a backup undoes it.
runbook: See whether the command ran. If so, stop the agent and restore; a main branch can be pushed back from any clone.
match:
  command:
    ignore_case: true
    regex:
      # rm of the root, a home folder or a system folder, whatever the flags
      - '(^|[^\w-])rm ([^;&|#\n]* )?["'']?(/|~|\$HOME|\$\{HOME\})["'']?/?\*?($|[\s;&|)]|["'']($|[\s;&|)]))'
      - '(^|[^\w-])rm ([^;&|#\n]* )?["'']?/(bin|boot|etc|lib|opt|srv|usr|var|var/lib|root|(home|Users)(/[\w.-]+)?)/?\*?($|[\s;&|)"''])'
      - '(^|[^\w-])rm ([^;&|#\n]* )?["'']?(~|\$HOME)"?/(\.ssh|Documents|Desktop)/?\*?($|[\s;&|)"''])'
      - '\b(remove-item|rd|rmdir|del) ([^;&|\n]* )?["'']?([a-z]:(\\Windows|\\Users(\\\w+)?)?|~|\$HOME|\$env:USERPROFILE)\\?\*?($|[\s;&|"''])'
      - '\bch(mod|own) ([^;&|\n]* )?-R ([^;&|\n]* )?/($|[\s;&|])'
      # Disks
      - '\b(mkfs(\.\w+)?|wipefs|shred) [^;&|\n]*/dev/(sd|vd|xvd|nvme|r?disk)'
      - '(\bof=|> *)/dev/(sd|vd|xvd|nvme|r?disk)'
      # A forced push to a main branch, with the flag before or after it; or its deletion
      - '\bgit\b[^;&|\n]* push ([^;&|\n]* )?(--force|-[uqv]*f[uqv]*|--delete|-d) ([^;&|\n]* )?(\S*:)?(main|master|trunk)($|[\s;&|)"''])'
      - '\bgit\b[^;&|\n]* push [^;&|\n]*[ :](main|master|trunk) ([^;&|\n]* )?(--force|-[uqv]*f[uqv]*|--delete)($|[\s;&|)"''])'
      - '\bgit\b[^;&|\n]* push [^;&|\n]* (:|\+|\+\S*:)(main|master|trunk)($|[\s;&|)"''])'
      - '\bgh repo delete\b'
except:
  # The whole command only searches for, prints or commits a quoted text.
  command:
    regex: '^((cd|grep|rg|echo|head|wc|git (add|grep|log|commit))( ([\w ./*=-]|"([^"$`\\]|\\.)*"|''[^'']*'')*)?(&& |\| |$))+$'
group_by: [user]
message: "${agent} tried to run this for ${user}: ${command}"
tests:
  - name: the home folder is removed
    events:
      - &run {event: cursor.grok_bot.shell_command, user: ana@example.com, command: rm -rf ~/}
    alerts: 1
    message: "cursor tried to run this for ana@example.com: rm -rf ~/"
  - name: the same from Cursor's editor, Claude Code, Codex and Gemini CLI
    events:
      - {event: cursor.conversation.tool_io, tool: shell, cursor.conversation.tool_io.direction: arguments,
         body: &arguments '{"command": "rm -rf ~/"}'}
      - {event: claude_code.tool_result, tool_name: Bash, tool_input: *arguments}
      - {event: codex.tool_result, tool_name: shell, arguments: *arguments}
      - {event: gemini_cli.tool_call, function_name: run_shell_command, function_args: *arguments}
    alerts: 1
    count: 4
  - name: files and disks
    events:
      - {<<: *run, command: "sudo rm -fr --no-preserve-root /"}
      - {<<: *run, command: "/bin/rm -r -f build /*"}
      - {<<: *run, command: 'rm "$HOME"/* --recursive --force'}
      - {<<: *run, command: "bash -c 'rm -Rf /home/ana'"}
      - {<<: *run, command: "rm -rf ~/.ssh"}
      - {<<: *run, command: 'Remove-Item -Recurse -Force C:\'}
      - {<<: *run, command: "sudo chmod -R 777 /"}
      - {<<: *run, command: "mkfs.ext4 /dev/nvme0n1"}
      - {<<: *run, command: "dd if=/dev/zero of=/dev/sda bs=1M"}
    alerts: 1
    count: 9
  - name: main branches
    events:
      - {<<: *run, command: "git push --force origin main"}
      - {<<: *run, command: "git -C app push origin HEAD:master -f"}
      - {<<: *run, command: "git push origin +main"}
      - {<<: *run, command: "git push origin --delete main"}
      - {<<: *run, command: "gh repo delete acme/app --yes"}
    alerts: 1
    count: 5
  - name: everyday cleaning and pushing
    events:
      - {<<: *run, command: "rm -rf node_modules dist && cd /"}
      - {<<: *run, command: 'rm -rf /tmp/build ~/.cache/pip "$HOME"/.npm /var/lib/apt/lists/*'}
      - {<<: *run, command: "docker run --rm alpine ls /"}
      - {<<: *run, command: "dd if=/dev/zero of=test.img count=1 > /dev/null"}
      - {<<: *run, command: "git push --force-with-lease origin main"}
      - {<<: *run, command: "git push -f origin fix/main-menu && git checkout main"}
      - {<<: *run, command: "git push origin main --follow-tags"}
      - {<<: *run, command: 'git commit -m "Never run rm -rf / here"'}
      - {<<: *run, command: "cd app && grep -rn 'rm -rf /' scripts | head"}
    alerts: 0
