from django.urls import path

from frontend.accounts import codes, people, signing_in, single_sign_on, views

urlpatterns = [
    path("login/", signing_in.SignIn.as_view(), name="login"),
    path("login/code/", codes.give_code, name="login-code"),
    path("login/state/", signing_in.login_state, name="login-state"),
    path("login/sso/", single_sign_on.leave, name="sso"),
    path("login/sso/return/", single_sign_on.come_back, name="sso-return"),
    path("logout/", signing_in.SignOut.as_view(), name="logout"),
    path("setup/<str:token>/", views.setup, name="setup"),
    path("password/", signing_in.forgotten, name="password_reset"),
    path("password/<uidb64>/<token>/", signing_in.ChoosePassword.as_view(), name="password_reset_confirm"),
    path("language/", views.choose_language, name="language"),
    path("account/", views.account, name="account"),
    path("account/password/", signing_in.ChangePassword.as_view(), name="password_change"),
    path("account/two-factor/", codes.manage, name="second-factor"),
    path("account/two-factor/new/", codes.set_up, name="second-factor-setup"),
    path("account/tokens/<int:pk>/revoke/", views.revoke_token, name="revoke-token"),
    path("people/", people.people, name="people"),
    path("people/sign-in/", people.rules, name="sign-in-rules"),
    path("people/<int:pk>/", people.person, name="person"),
]
