# Forwarder's reports on itself. It is recognised by nothing, so that no sender can pass for it.
agent: forwarder
title: Forwarder itself

attributes:
  service.name: name
  host.name: name
  reason: text
  count: number # How often it happened since the last report.

events:
  forwarder.destination_stalled:
    about: A destination has taken nothing for a while
    attributes: {destination: name}
  forwarder.destination_removed:
    about: A destination left the configuration with events still undelivered
    attributes: {destination: name}
  forwarder.events_rejected:
    about: A destination refused events, which were set aside
    attributes: {destination: name}
  forwarder.channel_failing:
    about: Messages to a channel keep failing
    attributes: {channel: name}
  forwarder.store_filling:
    about: The store is over 80% full with what cannot be deleted yet
  forwarder.store_unavailable:
    about: The store is full or cannot be written, so senders get 503
  forwarder.auth_failed:
    about: A sender had a wrong token, or none
    attributes: {client: name}
  forwarder.request_refused:
    about: A request was refused, and its sender may not send it again
    attributes: {status: number, client: name}
  forwarder.reload_failed:
    about: Changed files have a mistake, so the old settings still apply
  forwarder.rule_failed:
    about: A rule could not be tested on an event
    attributes: {rule: name}
  forwarder.test:
    about: Sent to a destination by `check --live`; no rule sees it
  forwarder.task_failed:
    about: A background task failed and was restarted
    attributes: {task: name}
