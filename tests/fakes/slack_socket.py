"""Socket Mode for the fake Slack: a real WebSocket, opened when a client first asks for its address."""

import json
import threading
import uuid
from contextlib import suppress


class SocketServer:
    def __init__(self):
        self.connections = []  # Those that are open.
        self.opened = 0
        self.acknowledged = []
        self._server = None

    def url(self):
        from websockets.sync.server import serve

        if self._server is None:
            self._server = serve(self._serve, "127.0.0.1", 0)
            threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return f"ws://127.0.0.1:{self._server.socket.getsockname()[1]}/link?ticket={uuid.uuid4()}"

    def _serve(self, connection):
        from websockets.exceptions import ConnectionClosed

        with suppress(ConnectionClosed):
            connection.send(json.dumps({"type": "hello", "num_connections": len(self.connections) + 1}))
            self.connections.append(connection)
            self.opened += 1
            try:
                for frame in connection:
                    self.acknowledged.append(json.loads(frame)["envelope_id"])
            finally:
                self.connections.remove(connection)

    def send(self, payload):
        """Send an event or a press, unsigned. Returns the envelope's id, to look for in `acknowledged`."""
        kind = "interactive" if payload.get("type") == "block_actions" else "events_api"
        envelope = {"envelope_id": str(uuid.uuid4()), "type": kind, "payload": payload, "retry_attempt": 0}
        self.connections[-1].send(json.dumps(envelope))
        return envelope["envelope_id"]

    def ask_to_reconnect(self):
        self.connections[-1].send(json.dumps({"type": "disconnect", "reason": "refresh_requested"}))

    def cut(self):
        for connection in list(self.connections):
            connection.close(1011)

    def stop(self):
        if self._server:
            self.cut()
            self._server.shutdown()
            self._server = None
