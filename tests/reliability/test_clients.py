from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import workloads

import harkback


def test_32_clients_meet_no_error_and_see_only_their_own_project(keyword_service, home, long):
    """Sixteen go through the service, and sixteen through the library in four other processes."""
    seconds = 120 if long else 2
    names = [f"p{number}x" for number in range(32)]
    with ProcessPoolExecutor(4, workloads.processes) as others, ThreadPoolExecutor(16) as threads:
        direct = [others.submit(workloads.library_clients, home, names[n : n + 4], seconds) for n in range(16, 32, 4)]
        results = list(threads.map(lambda name: workloads.mix(keyword_service.call, name, seconds), names[:16]))
        results += [result for future in direct for result in future.result()]
    with harkback.open(encoder="none") as store:
        for name, (refs, _) in zip(names, results, strict=True):
            kept = store.records(project=name, kinds=["note", "turn"], limit=10_000)
            assert sorted(record.ref for record in kept) == sorted(refs)
        assert [check for check in store.doctor() if not check.ok] == []
    served, own = (sum(calls for _, calls in half) for half in (results[:16], results[16:]))
    print(f"32 clients for {seconds} s: {served:,} calls over HTTP, {own:,} in the library, no error")
