"""Forwarding: a courier reads the log for each destination, which says only how to send and what an answer means."""

from forwarder.config import AnyTarget, ElasticTarget, SplunkTarget
from forwarder.events.catalog import Catalog
from forwarder.forward.destination import Destination
from forwarder.forward.elastic import Elastic
from forwarder.forward.otlp import Otlp
from forwarder.forward.splunk import Splunk


def destination_for(target: AnyTarget, catalog: Catalog) -> Destination:
    if isinstance(target, SplunkTarget):
        return Splunk(target)
    if isinstance(target, ElasticTarget):
        return Elastic(target, catalog)
    return Otlp(target)
