"""Sends 1 MB to each of three sites, which send it back. Both runtimes run these same apps."""

import json
import os
import time
from pathlib import Path

from fedpm_shared.flower import ClientApp, Context, Grid, Message, MessageType, ServerApp
from fedpm_shared.wire.envelope import unwrap, wrap

SITES = 3

client = ClientApp()
server = ServerApp()


@client.query()
def echo(message: Message, _: Context) -> Message:
    return Message(wrap(unwrap(message)[::-1]), reply_to=message)


@server.main()
def main(grid: Grid, context: Context) -> None:
    Path(str(context.run_config["out"])).write_text(json.dumps(time_exchanges(grid, 3)))


def time_exchanges(grid: Grid, count: int) -> list[float]:
    """The seconds of each exchange, after one that warms up."""
    while len(nodes := list(grid.get_node_ids())) < SITES:
        time.sleep(0.1)
    seconds = []
    for _ in range(count + 1):
        sent = {node: os.urandom(2**20) for node in nodes}
        start = time.perf_counter()
        messages = [Message(wrap(data), node, MessageType.QUERY) for node, data in sent.items()]
        replies = list(grid.send_and_receive(messages, timeout=300))
        seconds.append(time.perf_counter() - start)
        if {reply.metadata.src_node_id: unwrap(reply)[::-1] for reply in replies} != sent:
            raise RuntimeError("A site did not send back what it was sent.")
    return seconds[1:]
