from django.urls import path

from scheduling.booking import api, views

urlpatterns = [
    path("meet/", views.meet, name="meet"),
    path("booking/calendars/", views.calendars, name="booking-calendars"),
]
api_patterns = [
    path("availability/", api.AvailabilityView.as_view()),
    path("meeting-requests/", api.RequestList.as_view()),
    path("meeting-requests/<uuid:pk>/", api.RequestDetail.as_view()),
]
