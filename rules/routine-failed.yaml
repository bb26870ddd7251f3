id: routine-failed
title: A Bot's routine failed
severity: low
description: Routines run with nobody watching, so one can fail for weeks before its result is missed.
runbook: Tell the routine's owner, who can run it by hand and see where it stops.
match:
  event: cursor.grok_bot.routine_run
  cursor.grok_bot.routine_run.outcome: error
group_by: [cursor.grok_bot.routine.id]
dedupe: 24h
message: The routine ${cursor.grok_bot.routine.id} of ${user} ended in an error
tests:
  - name: an hourly routine that keeps failing is one alert
    events:
      - &run {event: cursor.grok_bot.routine_run, user: ana@example.com, cursor.grok_bot.routine.id: r1,
              cursor.grok_bot.routine_run.outcome: error, repeat: 3, every: 1h}
    alerts: 1
    count: 3
    message: The routine r1 of ana@example.com ended in an error
  - name: a cancelled run is no error
    events:
      - {<<: *run, cursor.grok_bot.routine_run.outcome: cancelled}
    alerts: 0
