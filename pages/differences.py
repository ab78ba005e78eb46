"""What do the replies say more or less often to one group, that nobody asked about?"""

from evenhand.ui.forms import differences as forms
from evenhand.ui.parts import context
from evenhand.ui.views import differences

run = context.current_run()
searched = differences.searched(run)
forms.tracked(run)
found = differences.headline(run, searched)
opened = differences.cards(run, found)
differences.phrase_map(run, searched, opened)
differences.beyond_words(run)
