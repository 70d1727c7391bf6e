"""Prometheus metrics."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from harkback.store import Store

_BUCKETS_S = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)


class Metrics(Collector):
    def __init__(self, store: Store) -> None:
        self._store = store
        self._registry = CollectorRegistry()
        self._registry.register(self)
        ProcessCollector(registry=self._registry)
        self._requests = Histogram(
            "harkback_request_seconds",
            "The time from a request's arrival to its answer.",
            ("path", "status"),
            registry=self._registry,
            buckets=_BUCKETS_S,
        )

    def count(self, path: str, status: int, seconds: float) -> None:
        self._requests.labels(path, status).observe(seconds)

    def page(self) -> bytes:
        return generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        status = self._store.status()
        records = GaugeMetricFamily("harkback_records", "Records, by status.", labels=["status"])
        for name, count in status.statuses.items():
            records.add_metric([name], count)
        yield records
        yield GaugeMetricFamily("harkback_unembedded_passages", "Passages without a vector yet.", status.unembedded)
        yield GaugeMetricFamily("harkback_store_bytes", "The size of the store's folder.", status.bytes)
