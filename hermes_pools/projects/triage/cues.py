"""The phrases that show an entry to be about more than the project that it names.

They are matched against text in the normal form NFKC, where Chinese commas and colons have become ASCII ones.
"""

import re


def _phrases(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE | re.VERBOSE)


# Anywhere in an entry: it is a rule for other projects too.
EVERYWHERE = _phrases(
    r"""\b(?: (?:all|every|any|other|each|new|future|most|across)
              \ (?:(?:of|the|his|her|their|my|user's|other|new|python|node|rust|go|web|side|client|work|git)\ ){0,3}
              (?:projects?|repos?|repository|repositories|codebases?)\b(?![-/]|\ (?:files?|docs?|members?)\b)
            | (?:all|new|future)\ (?:services|apps|sites)\ (?:should|must) | (?:everywhere|elsewhere)\ else
            | by\ default,?\ but | in\ general | (?:general|global)\ (?:rule|lesson)
            | (?:applies|apply|same|holds|true)\ (?:\w+\ )?(?:everywhere|elsewhere|globally)
            | tod[oa]s\ [lo]?[oa]s\ (?:proyectos|projetos|repos\w*) | tous\ les\ (?:projets|dépôts)
            | allen?\ (?:projekten?|repos) | все\w{0,2}\ (?:проект|репозитори)\w+ )\b
    | (?:所有|每[個个]|其[他它]|任何|全部|各[個个]|新)的?\ ?(?:[a-z]{1,10}\ ?)?(?:專案|项目|項目|仓库|倉庫)
    | (?:全|すべての|全ての|他の|どの)(?:プロジェクト|リポジトリ) | (?:모든|다른)\ 프로젝트"""
)
# Just before such a phrase, in a project's own fact: "tide-watch uses yarn, unlike all other repos".
COMPARISON = _phrases(r"(?:\b(?:unlike|like|from|than|with|as)\ (?:the\ )?|[与與和跟])\Z")

# Earlier in the statement than the name: the project is one among several, or a detail of something else.
BEFORE_THE_NAME = _phrases(
    r"""\b(?: projects | repos | repositories | everywhere | globally | system-wide | in\ both | proyectos | projetos
            | projets | projekte | проекты
            | installed\ (?:via|with|by|through|in|at|under|from|for|on) | (?:is|are)\ (?:not\ )?installed
            | symlinked | on\ (?:the\ )?PATH | (?:default|startup)\ (?:working\ )?(?:directory|dir|cwd|folder)
            | (?:says?|said)\ ["'“] | refers?\ to | (?:they|he|she)\ means? )
      (?:\b|(?<=\W))
    | 已?安[装裝](?:在|了|于) | 全局 | 全域 | 指的?是 | (?:项目|專案)(?:列表|有|包括)"""
)
# In the same clause as the name, and before it: the project is an example, an exception, or where a lesson came from.
GOVERNS_THE_NAME = _phrases(
    r"""\b(?: e\.g | such\ as | for\ (?:example|instance) | including | incl | unlike | except | outside | other\ than
            | (?:thanks|due)\ to | because\ of | apart\ from | not\ (?:just|only) | as\ (?:in|with|for|on)
            | same\ as | similar\ to | even\ (?:in|for|on)
            | (?:template|model|reference)\ for | especially
            | (?<!would\ )(?<!n't\ )like | learn(?:ed|t) | discovered | noticed | seen\ (?:in|on|with)
            | (?:found|hit|saw)\ (?:this|it|out|while|when) | happened | came\ up | bit\ (?:us|me) | first\ (?:seen|hit)
            | (?:also|currently|mostly|mainly)\ used | shared\ by | (?:incident|outage)\ (?:in|with)
            | (?:works?|worked|employed|job)\ (?:at|for) | (?:founder|ceo|cto|employee)\ (?:of|at)
            | por\ e[jx]emplo | excepto | exceto | como\ e[nm] | par\ exemple | sauf | z\.\ ?b | außer | wie\ (?:bei|in)
            | например | кроме )\b
    | 除了 | 例如 | 比如 | 譬如 | 不[只仅僅止] | 包括 | 像 | 尤其 | 特[别別]是 | [参參][考照] | 例えば | 예를\ 들어"""
)
# Just after the name, to the same effect.
FOLLOWS_THE_NAME = _phrases(
    r"""(?:\ (?:project|repo))?,?\ (?:for\ (?:example|instance)|is\ (?:an|one|the)\ (?:example|exception)|etc
                                    |taught|incident\ taught)\b
    | \ ?(?:等|除外|以外|之外|など|[里中上时時]?(?:学到|學到|踩[过過]|发现的|發現的))"""
)

# At the start of a statement: what it is about.
THE_SURROUNDINGS = _phrases(
    r"""\W*+(?:(?:the|this|my|on|user's|their|home|main|work|local|dev)\ ){0,3}
    (?: (?: hermes(?!\ cron) | assistant | gateway | machine | laptop | desktop\ pc | workstation
            | computer | macbook | mac
          | mac\ mini | os | macos | ubuntu | debian | windows | wsl2? | shell | terminal | \w+\ tool | editor
          | vs\ ?code | tmux | memory\ (?:file|limit) | disk | timezone | vps | nas | homelab | system )\b
      | (?:host|environment|env|hardware):
      | (?:read|write|search|execute|web|browser|delegate|send|session|vision|skill)_\w+ | subagents?\b
      | hermes(?=[^\x00-\x7f]) | 本[机機] | [这這]台 | [电電][脑腦] | 系[统統][是:] | [环環]境:
            | 主[机機] | このマシン )"""
)
WHO_THE_USER_IS = _phrases(
    r"""\W*+(?:(?:the\ )?user(?:\ \([^)]{0,40}\))?
              (?:\ (?:is\ (?:an?|based|named|from|learning|new)|lives|speaks
                    |works\ (?:as|at|for)|studies|has\ a\ (?:day\ )?job)\b
              | 's\ (?:name|time\ ?zone|wife|husband|partner|son|daughter|email|github\ (?:user|handle|account))
              | :)
          | (?:用[户戶]|使用者)(?:是|叫|住在) | ユーザーの名前 | (?:el\ usuario\ es|o\ usuário\ é)\b )"""
)
THE_USER = _phrases(
    r"""\W*+(?: (?:the\ )?user(?:'s|\ (?:prefers|likes|dislikes|hates|loves|uses|always|never|usually)\b) | prefers\b
             | (?:用[户戶]|使用者)(?:偏好|喜[欢歡]|不喜[欢歡]|[习習][惯慣]) | ユーザーは )"""
)
# A later statement that has one of these still speaks of the project.
REFERS_BACK = _phrases(r"\b(?:it|its|there|here|this|these|that|them)\b|[该該此本这這][个個]?(?:项目|專案)|它")
# Before the name in a later statement: it says where the thing is that the entry has described.
LOCATES = _phrases(
    r"""\W*+(?:(?:the|its|it|it's|is|local|main|git)\ ){0,3}
    (?: (?:repo|repository|project|code|codebase|source|path|location|located|lives|checkout|dir|directory|folder|root
          |script|config|see|details|docs|file|fix|fixed|defined|implemented|(?:this\ )?applies|only
            |github|this\ (?:only\ )?affects)\b
      | 代[码碼] | [仓倉][库庫] | 路[径徑] | [项項]目 | 專案 | 目[录錄] | [脚腳]本 | 位于 | [详詳][见見] )"""
)
# At the start of an entry: the rest describes one project.
INTRODUCES_A_PROJECT = _phrases(
    r"""\W*+(?: (?:the\ )?user(?:\ is\ (?:building|developing|working\ on|writing)|\ (?:maintains|develops)
                              |(?:'s|\ has\ an?)\ (?:[\w-]+\ ){0,3}(?:project|repo|app))\b
             | (?!(?:the\ )?user)(?:[\w-]+\ ){1,3}(?:project|app|bot|dashboard|pipeline|site|website|game)
               (?::|\ \(|\ [—–-]\ )
             | (?:用[户戶]|使用者)正?在(?:做|[开開][发發]) )"""
)

# A name in the middle of a statement says whose fact it is only if one of these ties the statement to it.
TIE_BEFORE = _phrases(
    r"""(?:\b(?: in | inside | within | for | of | on | to | at | under | project | repo | called | named
              | (?:re)?(?:start|deploy|build|run|test|releas|updat|fix|migrat|mov|renam|refactor|publish|ship)\w{0,4}
              | built | ran | manages | app | bot | db | database | service | container | package
              | that | wants | dépôt | en | em | dans | pour | für | bei | в | для )\ (?:the\ |user's\ )?
         | (?:[在给給为為对對于於]|希望|要求|修[复復]|更新|部署|[启啟][动動]|重[启啟]|[运運]行
            |[测測][试試]|[项項]目|專案)了?\ ? )
    [`*"']*\Z"""
)
TIE_AFTER = _phrases(
    r"""[`*"']*(?: 's\b | :(?!\d) | \ v?\d+\.\d | \ \([~/]
                 | \ (?:project|repo|repository|codebase|PR|app|backend|frontend|api|db|tests?)\b
                 | \ ?(?:[的里裡中の]|[项項]目|專案|[仓倉][库庫]|では) )"""
)
# What the user wants of a project is a fact about it. What else the user does is a fact about the user.
THE_USER_ACTS = _phrases(
    r"""\W*+(?:the\ )?user\ (?!(?:prefers|wants|likes|dislikes|hates|expects|requires|insists|needs|owns|uses|keeps|has
                                |chose|said|does|runs|deploys|builds|manages|works\ on|is\ \w+ing|\w+ed)\b)"""
)
