"""uvicorn, serving the ASGI app."""

import argparse

import uvicorn

from contextsite import environment
from contextsite.process import child


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=8000)
    arguments = parser.parse_args()
    child.begin()
    proxies = environment.trusted_proxies()
    uvicorn.run(
        "contextsite.asgi:application",
        host=arguments.host,
        port=arguments.port,
        proxy_headers=bool(proxies),
        forwarded_allow_ips=proxies,
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=3,
        ws_max_size=256 * 1024,
    )


if __name__ == "__main__":
    main()
