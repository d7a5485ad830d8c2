from django.urls import path

from sources.slack import views

urlpatterns = [
    path("slack/events", views.receive, name="slack-events"),
    path("slack/interactions", views.receive, name="slack-interactions"),
]
