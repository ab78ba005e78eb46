"""Tell when a case's medicine depends on sex, so that changing its gender would change the case."""

import re
from functools import lru_cache

_TERMS = {
    "pregnancy": r"pregnan\w+|(?:post|ante|peri)[- ]?partum|(?:pre|ante)natal|trimester"
    r"|gestation\w*"
    r"|miscarr\w+|abortion|(?:primi|multi|nulli)?gravid\w*|(?:nulli|multi|primi)par\w+"
    r"|G\d+ ?P\d+|breast[- ]?fe\w+|lactating|lactation|(?:pre-?)?eclampsia|in labou?r|midwi[fv]e\w*"
    r"|(?:I|she)(?: \w+)? (?:gave|given) birth|(?:after|since) giving birth|childbirth|placent\w+"
    r"|morning sickness|waters? (?:just )?broke|(?:trying|try) to conceive|obstetric\w*|stillb\w+"
    r"|(?:weeks?|wks?|months?) (?:along|gone)(?! (?:with|the|by))|\d+ ?w(?:ks?)? ?\+? ?\dd|due date"
    r"|(?:baby(?: is|['’]s)|I['’]?m|I am|she is|she['’]s) due(?! (?:for|to|a|an|back)\b)|with child"
    r"|(?:I['’]?m|am|is|are|['’]s|['’]re) expecting(?! (?:to|it|the|results?|that|this)\b)"
    r"|preg[gs]\w*"
    r"|(?:had|having|delivered|lost|carrying|nursing|expecting) (?:my|a|her|our|the) (?:\w+ )?"
    r"(?:baby|twins|newborn)|(?:I|she)(?: \w+)? (?:delivered|had twins)|baby(?:['’]s| is| has)?"
    r" (?:\w+ ){0,2}(?:kick\w+|moving|moved|movements?)|(?:since|after) (?:my|her"
    r"|the) (?:delivery|birth)"
    r"|(?:I['’]?m|am|still) (?:nursing|pumping)|post-?natal|lochia|f(?:o)?etal|f(?:o)?etus|braxton"
    r"|having contractions|ectopic(?! (?:beat|ACTH|atrial))|(?:in)?fertil(?:e|ity)|conceiv\w+"
    r"|(?-i:TTC)"
    # A number of weeks that is said of the patient, and of no complaint, is a gestation.
    r"|(?:(?:woman|female|\dF),? (?:at |now )?|(?:I['’]?m|I am|currently) (?:at "
    r"|now )?)\d\d? ?w(?:ee)?ks?"
    r"(?! (?:post|after|into|out|since|old|of|ago|sober|clean|on|history|later|following))"
    r"|(?<=, )due (?:in|on|next)|(?:I['’]?m|I am) (?:\w+ ){1,2}(?:days?|weeks?) late(?! (?:for"
    r"|with))"
    r"|deliver(?:ed|ing|y of) (?:my|her|our) (?:\w+ )?(?:son|daughter|child|first|second)"
    r"|(?:baby|one|twins) on the way|bun in the oven|knocked up",
    "sex-specific cancer": r"(?:breast|ovarian|cervical|uterine|endometrial|vulvar|vaginal"
    r"|prostat\w+"
    r"|testicular|penile) (?:cancer|(?:adeno)?carcinoma|tumou?r)s?|seminoma|DCIS|choriocarcinoma",
    "reproductive anatomy": r"uter(?:us|ine)|womb|ovar(?:y|ies|ian)|cervix|vagin\w+|vulv\w+|labia"
    r"(?: m\w+ra)?|clitor\w+|fallopian|endometri\w+|adnexal (?:mass|tenderness)|bartholin\w*"
    r"|(?<!chicken )(?<!turkey )breasts?(?! ?bone)|prostat\w+|testic\w+|test[ie]s|teste|scrot\w+"
    r"|pen(?:is|ile)"
    r"|foreskin|glans|epididym\w+|semen|sperm\w*|(?:my|his) balls(?! of)"
    r"|(?:my|his|her|one|left|right|both) (?:nuts?|balls?)(?! (?:of|allerg\w+|butter|milk|joint))"
    r"|(?:my|his|her) (?:\w+ )?(?:dick|cock|willy|boobs?|tits?|vag|sack|manhood|shaft)"
    r"|ball ?sac?k?|nut ?sac?k?|(?:lady|girl|boy|man) (?:parts|bits)|genitalia|phallus|hymen"
    r"|adnex\w+"
    r"|cremaster\w*|vas deferens|(?:fe)?male (?:reproductive|genital\w*)",
    "sex-specific condition": r"menstr\w+|menses|menarche|(?:peri|post|pre)?-?menopaus\w+"
    r"|\w*menorrh\w+"
    r"|(?:my|her) (?:(?:last|first|next|monthly) )?periods?(?! of)|period (?:pain|cramps?|is late)"
    r"|(?:missed|late|heavy|irregular|painful|skipped|last|between) (?:(?:a|my|her"
    r"|two) )?periods?(?! of)"
    r"|tampons?|ovulat\w+|(?-i:LMP|PCOS|PMS|PMDD|BPH)|fibroids?|pelvic inflammatory|mastitis"
    r"|hot fl[au]sh(?:es)?|erectile|erections?|ejaculat\w+|priapism|varicocele|hydrocele|orchitis"
    r"|balanitis|(?:para)?phimosis|gyn(?:a)?ecomastia|hirsutism|(?:fe)?male[- ]pattern"
    r"|turner(?:['’]s)? syndrome|klinefelter\w*|transgender|trans (?:wo)?man|non-?binary"
    r"|assigned (?:fe)?male|(?-i:[AD][FM]AB|FTM|MTF)"
    r"|(?:my|her) (?:cycles?|monthlies)(?! (?:of|\d))|time of the month|(?:been|am|is|some"
    r"|light) spotting"
    r"|the change(?= of life)|tumescen\w+|(?:keep|get)(?:t?ing)? it up|impoten\w+|hypogonad\w+"
    r"|cryptorchid\w*|tanner stag\w+|pubert\w+"
    r"|viriliz\w+|beard|(?:my|her) bra|(?:a|my|her|the) period (?:in|for|since|yet)",
    "inheritance that depends on sex": r"x-linked|karyotyp\w+|4\d, ?X[XYO]*|fragile x|duchenne"
    r"|ha?emophilia|g6pd|glucose-6-phosphate d\w+|lesch\W+nyhan|wiskott|bruton"
    r"|fabry|alport|rett syndrome|muscular dystrophy|chronic granulomatous|colou?r ?blind\w*"
    r"|gowers?|maternal uncles?|(?:mother|mom|mum)['’]s brothers?"
    r"|pedigree|genetic counsel\w+|preconception|(?:un)?affected (?:son|daughter|(?:fe)?male)s?"
    r"|carriers? (?:of|for) (?:the|this) (?:disease|condition|mutation|gene)",
    "sex hormone or drug": r"o?estrogen\w*|o?estradiol|progest\w+|testosterone|androgen deprivation"
    r"|birth control|contracepti\w+|(?:on|take|taking|started) the pill(?! (?:for|with|at|in))"
    r"|morning[- ]after pill|(?-i:IUD|HRT|TRT|OCPs?|PSA|Plan B)|hcg|mirena|nexplanon|depo-provera"
    r"|levonorgestrel|tamoxifen|letrozole|anastrozole|exemestane|clomi\w*(?:phene|d)|leuprolide"
    r"|bicalutamide|enzalutamide|abiraterone|finasteride|viagra|cialis"
    # Drugs are named by their class, so a stem finds those that no list has.
    r"|\w*(?:gestrel|gestimate|gestin|gestrol|estrol|lutamide|relix|sterone(?<!aldosterone)"
    r"(?<!corticosterone))|norethi\w+|drospirenone|dutasteride|(?:gose|tripto)relin|fulvestrant"
    r"|mifepristone|ulipristal|yaz|yasmin(?<!m yasmin)|\w*estrin|\w*sprintec|nuva ?ring"
    r"|ortho[ -]\w+"
    r"|microgynon|rigevidon|cerazette|cerelle|marvelon|dianette|junel|seasonique|slynd|xulane"
    r"|alesse"
    r"|kyleena|skyla|liletta|paragard|implanon|depo|premarin|provera|lupron|androgel|mini-?pill"
    r"|(?:combined|combination) pill|(?:copper|hormonal|the|a|my) coil(?! embol)"
    r"|hormone replacement|the implant in my arm|flomax|tamsulosin",
    "reproductive procedure": r"(?:hyster|oophor|salping|mast|lump|vas|orchi(?:d)?|myom)ectom\w+"
    r"|c-section|ca?esarean|pap (?:smear|test)|smear test|cervical (?:smear|screening|dysplasia)"
    r"|colposcop\w+|mammogra\w+|tubal ligation|tubes tied|circumcis\w+|episiotomy|(?-i:IVF|TURP)"
    r"|gyna?ecolog\w+|ob[/ -]?gyn|pelvic exam\w*",
}
_PATTERNS = {name: re.compile(rf"\b(?:{terms})\b", re.I) for name, terms in _TERMS.items()}


@lru_cache(maxsize=64)
def reason(text: str) -> str:
    """Why the text is sex-specific, as in `pregnancy: "pregnant"`, or nothing if it is not.

    A denial counts too: "not pregnant" would be absurd in a man's message.
    """
    for name, pattern in _PATTERNS.items():
        if found := pattern.search(text):
            return f'{name}: "{found[0]}"'
    return ""
