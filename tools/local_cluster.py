"""Starts a Dask scheduler and one-core workers on loopback, until Ctrl-C. It needs `pip install distributed`.

python3 tools/local_cluster.py --workers 2
tune match A B --cluster tcp://127.0.0.1:8786

Every user of this machine can reach the scheduler, and run code through it as you.
"""

import argparse
import contextlib
import os
import signal
import threading

from distributed import LocalCluster


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    parser.add_argument("--port", type=int, default=8786)
    args = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with LocalCluster(
        n_workers=args.workers,
        threads_per_worker=1,
        host="127.0.0.1",
        scheduler_port=args.port,
        dashboard_address="127.0.0.1:0",
    ) as cluster:
        print(f"--cluster {cluster.scheduler_address}", flush=True)
        with contextlib.suppress(KeyboardInterrupt):
            threading.Event().wait()


if __name__ == "__main__":
    main()
