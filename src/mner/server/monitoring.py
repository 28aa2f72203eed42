"""The figures that `/metrics` gives."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter("mner_requests", "Requests answered", ["route", "status"], registry=registry)
        self.seconds = Histogram("mner_request_seconds", "From arrival to answer", ["route"], registry=registry)
        self.queue = Gauge("mner_queue_requests", "Requests accepted and not yet answered", registry=registry)
        self.arriving = Gauge("mner_arriving_bytes", "Of bodies that are not yet whole", registry=registry)
        sizes = [2**power for power in range(9)]
        self.batch = Histogram("mner_batch_posts", "Posts in a call of the model", buckets=sizes, registry=registry)

    def answered(self, route: str, status: int, seconds: float) -> None:
        self.requests.labels(route, status).inc()
        self.seconds.labels(route).observe(seconds)
