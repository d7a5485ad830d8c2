from django.urls import path

from skills.today import views as today

urlpatterns = [
    path("", today.today, name="today"),
    path("today/timeline/", today.timeline, name="today-timeline"),
    path("today/capture/", today.capture, name="capture"),
    path("today/date/", today.understood_date, name="capture-date"),
]
