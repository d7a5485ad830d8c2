"""Loopback stand-ins for outside services. The real SDKs talk to them over HTTP."""
