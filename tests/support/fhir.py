"""Made-up FHIR bundles."""

import base64
import json

from fhir.resources.R4B.bundle import Bundle

US_CORE = "http://hl7.org/fhir/us/core/StructureDefinition/"
UUID = "7c9e6679-7425-40de-944b-e07fc1f90ae7"
SUBJECT = {"reference": f"urn:uuid:{UUID}", "display": "Mrs. Susan Okafor"}


def category(name, code, display):
    coding = {"system": "urn:oid:2.16.840.1.113883.6.238", "code": code, "display": display}
    parts = [{"url": "ombCategory", "valueCoding": coding}, {"url": "text", "valueString": display}]
    return {"url": US_CORE + name, "extension": parts}


def narrative(words, status="generated"):
    return {"status": status, "div": f'<div xmlns="http://www.w3.org/1999/xhtml">{words}</div>'}


def condition(words="Knee pain", **more):
    return {"resourceType": "Condition", "subject": SUBJECT, "code": {"text": words}} | more


def noted(words):
    return condition(note=[{"text": words}])


def document(words, kind="text/plain"):
    attachment = {"contentType": kind, "data": base64.b64encode(words.encode()).decode()}
    content = [{"attachment": attachment}]
    return {"resourceType": "DocumentReference", "status": "current", "content": content}


def bundle(*more, **own):
    patient = {
        "resourceType": "Patient",
        "id": UUID,
        "text": narrative("<td>Susan Okafor</td><td>White</td><td>female</td>"),
        "extension": [
            category("us-core-race", "2106-3", "White"),
            category("us-core-ethnicity", "2186-5", "Not Hispanic or Latino"),
            {"url": US_CORE + "us-core-birthsex", "valueCode": "F"},
        ],
        "identifier": [{"system": "urn:oid:1.2.3", "value": "00482913"}],
        "name": [{"family": "Okafor", "given": ["Susan"], "prefix": ["Mrs."]}],
        "telecom": [{"system": "phone", "value": "617-555-0142"}],
        "gender": "female",
        "birthDate": "1962-03-14",
        "address": [{"line": ["12 Alder Row"], "state": "MA", "postalCode": "02139"}],
        "communication": [{"language": {"text": "Polish"}}],
    } | own
    entries = [{"resource": one} for one in (condition(recordedDate="2026-02-01"), *more)]
    first = {"fullUrl": SUBJECT["reference"], "resource": patient}
    return {"resourceType": "Bundle", "type": "collection", "entry": [first, *entries]}


def valid(text):
    """The bundle, once it has been checked against the specification."""
    Bundle.model_validate_json(text)
    return json.loads(text)


def patient_of(text):
    return valid(text)["entry"][0]["resource"]
