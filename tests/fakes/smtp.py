"""A mail server on loopback.

with FakeSmtp() as smtp:
    env(EMAIL_URL=smtp.url)
    smtp.messages[0]["Subject"], smtp.recipients
"""

import email
import email.policy
import socketserver
import threading


class FakeSmtp(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Session)
        self.url = f"smtp://127.0.0.1:{self.server_address[1]}"
        self.messages, self.recipients = [], []
        self.faults = []

    def fail_next(self, verb="DATA", answer="451 Try again later"):
        self.faults.append((verb, answer))

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *problem):
        self.shutdown()
        self.server_close()


class _Session(socketserver.StreamRequestHandler):
    def say(self, line):
        self.wfile.write(f"{line}\r\n".encode())

    def handle(self):
        self.say("220 fake")
        recipients = []
        for line in self.rfile:
            verb = line[:4].decode().upper()
            if self.server.faults and self.server.faults[0][0] == verb:
                self.say(self.server.faults.pop(0)[1])
                continue
            if verb == "QUIT":
                self.say("221 Bye")
                return
            if verb == "MAIL":
                recipients = []
            elif verb == "RCPT":
                recipients.append(line.decode().partition("<")[2].partition(">")[0])
            elif verb == "DATA":
                self.say("354 Go on")
                lines = []
                while (part := self.rfile.readline()) not in (b".\r\n", b""):
                    lines.append(part.removeprefix(b"."))
                self.server.messages.append(email.message_from_bytes(b"".join(lines), policy=email.policy.default))
                self.server.recipients += recipients
            self.say("250 OK")
