from django.urls import path

from contextsite.jobs.sockets import LiveSocket

socket_patterns = [path("ws/live/", LiveSocket.as_asgi())]
