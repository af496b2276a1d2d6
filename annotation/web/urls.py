from django.contrib.auth.views import LogoutView
from django.urls import include, path

from annotation.web import (
    accounts,
    adjudication,
    agreement,
    annotate,
    define,
    guidelines,
    pilots,
    projects,
    releases,
)

in_project = [
    path("", projects.home, name="home"),
    path("settings/", projects.settings, name="settings"),
    path("activity/", projects.activity, name="activity"),
    path("questions/", define.question_list, name="questions"),
    path("questions/new/", define.question_editor, name="question"),
    path("questions/<str:question>/", define.question_editor, name="question"),
    path("import/", define.import_page, name="imports"),
    path("items/", define.item_list, name="items"),
    path("items/<int:item>/", define.item_page, name="item"),
    path("team/", define.team_page, name="team"),
    path("guidelines/", guidelines.read, name="guidelines"),
    path("guidelines/edit/", guidelines.edit, name="guidelines-edit"),
    path("guidelines/<int:version>/", guidelines.read, name="guidelines"),
    path("guidelines/<int:version>/since/<int:since>/", guidelines.diff, name="guidelines-diff"),
    path("pilots/", pilots.report, name="pilots"),
    path("pilots/<int:number>/", pilots.report, name="pilots"),
    path("rounds/", annotate.round_list, name="rounds"),
    path("rounds/<int:number>/stuck/", annotate.stuck, name="stuck"),
    path("flags/", annotate.inbox, name="inbox"),
    path("my-flags/", annotate.my_flags, name="my-flags"),
    path("label/", annotate.label, name="label"),
    path("agreement/", agreement.report, name="agreement"),
    path("adjudicate/", adjudication.screen, name="adjudicate"),
    path("adjudicate/<int:item>/", adjudication.screen, name="adjudicate"),
    path("releases/", releases.index, name="releases"),
]

urlpatterns = [
    path("", projects.index, name="projects"),
    path("new/", projects.new, name="new-project"),
    path("projects/<slug:slug>/", include(in_project)),
    path("sign-in/", accounts.SignIn.as_view(), name="sign-in"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("welcome/<str:secret>/", accounts.link, name="link"),
    path("account/", accounts.account, name="account"),
    path("people/", accounts.people, name="people"),
]
