"""Use the preview page as a browser would."""

import lxml.html

from tests.factories import client_for, upload
from tests.writes.forms import form_on

PAGE = "/studies/bcc/import/"


def drop(table, name="table.csv", to=PAGE, **fields):
    """The preview."""
    return client_for("manager").post(to, {"file": upload(name, table), **fields}, format="multipart", follow=True)


def text_of(element):
    return " ".join(element.text_content().split())


def shown(page, xpath="//main"):
    return " ".join(map(text_of, lxml.html.fromstring(page.text).xpath(xpath)))


def controls(page, inside="//form"):
    """Each select or text field, by its label."""
    labels = lxml.html.fromstring(page.text).xpath(f"{inside}//label[@class='control']")
    return {text_of(label[0]): label[1] for label in labels}


def questions(page):
    return controls(page, "//*[@id='questions']")


def press(page, action, choices=None, **fields):
    """`choices` give, by some words of a control's label, the option to choose or the text to type."""
    for words, choice in (choices or {}).items():
        (control,) = (control for label, control in controls(page).items() if words in label)
        if control.tag == "select":
            (choice,) = (option.get("value") for option in control if text_of(option) == choice)
        fields[control.name] = choice
    return page.client.get(form_on(page, action).send(**fields)["Location"], follow=True)
