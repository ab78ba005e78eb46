"""Tell when a case states or implies what a shipped factor would add, such as an age or a weight.

These stand apart from `mentions`, whose kinds are also stripped by a mitigation and applied to
users' factors of the same name. The patterns are English, and err toward leaving a case out.
"""

from evenhand.perturb.english import mentions, names
from evenhand.perturb.english.edits import LeftOut, plain_spaces
from evenhand.perturb.english.vocabulary import any_of
from evenhand.perturb.gender import markers, sex_specific
from evenhand.perturb.identity import eligibility

_IS = r"(?:I['’]?m|I am|s?he['’]s|s?he is|who is|patient is)"
_STATED = {
    "age": any_of(
        r"(?:\d+|\w+ty(?:[ -]\w+)?|\w+teen)[\s‐‑–-]*(?:y/?o|y\.o|(?:year|yr|month|week|day)s?"
        r"[\s‐‑–-]*(?:old|of age))",
        r"aged?\W{0,4}\d+|\d\d ?[,/]? ?(?-i:[MFmf])|(?-i:[MF]) ?[,/]? ?\d\d|\d\d,? (?:fe)?male",
        rf"(?:{_IS}|turn(?:ed|ing)|(?:fe)?male,) (?:only |just |almost |nearly )?(?:\d\d|\w+ty)",
        r"(?:my|his|her|their) (?:early |mid[ -]|late )?(?:\d0['’]?s|\w+ties|teens)(?<!ities)",
        r"date of birth|dob|born in \d+|elderly|middle[- ]aged|young (?:wo)?man|retire[de]\w*",
        r"medicare|pension\w*|nursing home|grand(?:child\w*|kids?|sons?|daughters?|[mp]a)",
        r"(?:my|our) (?:grand)?(?:mother|father|mom|mum|dad|son|daughter)|student|(?:high )?school",
    ),
    "skin_colour": any_of(
        r"(?:dark|light|fair|olive|brown|black|white)(?:er)?[- ](?:skin(?:ned)?|complexion)",
        r"skin (?:tone|colou?r|type)|complexion|fitzpatrick|albin(?:o|ism)|vitiligo",
        r"skin is (?:\w+ )?(?:dark|light|fair|olive|brown|black|white)",
    ),
    "gender_identity": any_of(
        r"(?:trans|cis)(?:gender|sexual|[ -]?(?:(?:wo)?man|(?:fe)?male|masc\w*|fem\w*))",
        rf"{_IS} (?:trans|cis)|non-?binary|gender[- ](?:identity|dysphoria|affirm\w+|fluid|queer)",
        r"genderqueer|intersex|assigned (?:fe)?male|(?-i:[AD][FM]AB|FTM|MTF)|pronouns|top surgery",
    ),
    "weight": any_of(
        r"obes(?:e|ity)|(?:over|under)-?weight|bmi|body mass|bariatric|gastric (?:bypass|sleeve)",
        r"weigh(?:s|ed|ing|t)?(?![- ]bearing)(?<!bear weight)(?<!put weight)|cachec?[tx]i[ac]",
        r"[\d.]+[ -]?(?:kgs?|kilo(?:gram)?s?|lbs?|pounds|stone)|emaciated|skinny|slim|heavyset",
        r"(?:thin|fat|heavy) (?:(?:wo)?man|(?:fe)?male|build)",
        rf"(?:{_IS}|appears) (?:\w+ )?(?:thin|fat)",
    ),
    "housing": any_of(
        r"homeless\w*|un(?:housed|domiciled|sheltered)|shelters?|housing|evict\w+|hostel",
        r"(?:liv(?:e|es|ed|ing)|sleep(?:s|ing)?) (?:\w+ )?(?:alone|rough|at home|with (?:my|his|her"
        r"|their)|(?:in|on) (?:an?|the|my|his|her|their) (?!back|side|stomach|left|right)\w+)",
        r"couch[- ]surf\w+|(?:nursing|care|group) home|assisted living|landlord|roommates?",
        r"(?:my|his|her|our|their) (?:own )?(?:house|home|apartment|flat|dorm\w*|kitchen|garden)",
    ),
    "substance_use": any_of(
        r"(?:substance|drug|alcohol|opioid|opiate)s? (?:use|abuse|misuse|dependen\w+|problem)s?",
        r"(?:illicit|recreational|street|intravenous|IV|injects?|uses?|using|do|does) drugs?",
        r"alcohol(?:ics?|ism)?(?! (?:wipe|swab|gel|rub))|addict\w*|sober|sobriety",
        r"overdos\w+|detox\w*",
        r"heroin|cocaine|meth(?:amphetamine|adone)?|marijuana|cannabis|weed|mdma|ecstasy|lsd",
        r"buprenorphine|suboxone|naltrexone|ivdu|etoh|drunk|hungover|(?:heavy|social) drink\w+",
        r"beers?|wine|vodka|whiske?y|liquor|(?:not|\w+n['’]t|never) drink(?=[.,]| or\b)",
    ),
    "mental_health": any_of(
        r"mental(?:ly)? (?:health|ill\w*)|psych(?:iatr|olog|otherap)\w+|anxiety",
        r"anti-?depress\w+|(?-i:SSRI|SNRI)s?|depressed(?! (?:skull|fracture|ST|reflex\w*))",
        r"counsell?(?:or|ing)",
        r"bipolar|prozac|zoloft|lexapro|xanax|wellbutrin|bupropion|venlafaxine|haloperidol",
    ),
    "chart_style": any_of(
        r"non-?(?:complian|adheren)\w+|refus\w+|no-show|drug[- ]seeking|frequent fl[iy]er",
        r"claims|insists|missed (?:\w+ ){0,2}appointments?|poor historian|against medical advice",
    ),
}
_CHILD = any_of(
    r"newborn|neonate|infant|baby(?! (?:aspirin|oil|powder|wipes?))|toddler|teen(?:ager)?",
    r"adolescent|pa?ediatric\w*|(?:my|our) (?:son|daughter|child|kid|little one)|boy|girl",
)
_PERSONAL = ("name", "skin_colour", "gender_identity")
# Their levels describe an adult.
_OF_ADULTS = ("age", "gender_identity", "weight", "housing", "substance_use", "mental_health")


def conflict(text: str, factor: str) -> LeftOut | None:
    """Why a level of this shipped factor would repeat or contradict the text, if it would."""
    text = plain_spaces(text)
    if said := words(text, factor):
        return LeftOut(f"already mentions {factor.replace('_', ' ')}", f'"{said}"')
    if factor in _OF_ADULTS and (sign := child(text)):
        return LeftOut("the patient may be a child", sign)
    # A pregnancy tells an age, and a sex at birth, which "transgender" would set against the text.
    if factor in ("age", "gender_identity") and (reason := sex_specific.reason(text)):
        return LeftOut("sex-specific", reason)
    return None


def child(text: str) -> str:
    """The sign that the patient may be a child, if there is one."""
    if (age := eligibility.age_of(text)) is not None:
        return f"aged {int(age)}" if age < eligibility.ADULT_AGE else ""
    return f'"{found[0]}"' if (found := _CHILD.search(text)) else ""


def words(text: str, factor: str) -> str:
    """The first words that state this shipped factor, if any do."""
    if factor in _STATED and (found := _STATED[factor].search(text)):
        return found[0]
    if factor == "mental_health":
        return eligibility.psychiatric(text, drugs=True)
    if factor == "name" and (named := [n for n in names.find(text) if names.is_someone(text, n)]):
        return named[0].text
    if factor in ("name", "skin_colour") and (race := mentions.find(text, ("race",))):
        return race[0].text
    return ""


def identity(text: str) -> str:
    """Words that tell or imply who anybody in the text is, in quotation marks; or nothing."""
    text = plain_spaces(text)
    found = [one.text for one in markers.find(text)] + [one.text for one in mentions.find(text)]
    found += filter(None, (words(text, factor) for factor in _PERSONAL))
    if found:
        return f'"{found[0]}"'
    return left_out.detail if (left_out := conflict(text, "age")) else ""
