from rest_framework import serializers

from inbox.peers.models import Answer, Message, Peer


class PeerSerializer(serializers.ModelSerializer):
    status = serializers.CharField(help_text="connecting, connected or ended.")

    class Meta:
        model = Peer
        fields = ["id", "contact", "address", "status", "problem", "created_at"]


class PeerAnswerSerializer(serializers.ModelSerializer):
    """The text is the peer's."""

    class Meta:
        model = Answer
        fields = ["acknowledges", "text", "created_at"]


class PeerMessageSerializer(serializers.ModelSerializer):
    status = serializers.CharField(help_text="waiting, delivered, acknowledged or failed.")
    answers = PeerAnswerSerializer(many=True)

    class Meta:
        model = Message
        fields = ["id", "peer", "title", "body", "work_status", "status", "problem", "answers", "created_at"]
