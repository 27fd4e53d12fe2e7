"""The fixed words of an answer, in the languages that Sayso can frame one in."""

from typing import NamedTuple


class Phrases(NamedTuple):
    nothing_found: str
    nothing_from: str
    others: str
    or_: str
    no_own_view: str
    also: str
    before: str
    hearsay: str
    conflicting_hearsay: str
    says: str
    reacted: str
    corrected_by: str
    has_left: str
    decided: str
    team_rule: str
    team: str
    for_: str
    against: str
    other_views: str
    indirect_only: str
    more: str


def _parted(text: str) -> Phrases:
    return Phrases(*(phrase.strip() for phrase in text.split("|")))


ENGLISH = _parted(
    """I found nothing on that. | Nothing found from {}. | {} others | or | No view of their own found.
    | Also | Before | Hearsay | Conflicting hearsay | {} says | reacted {emoji} to {name}'s “{quote}”
    | corrected by {} | has left | Decided | Team rule | Team | For | Against | Other views
    | Reactions or hearsay only | and {} more"""
)
# Advice is given only in English. The words are the same whether nothing was found or someone turned it off.
NOTHING_TO_GO_ON = "I have nothing to go on for {}, so ask them."
BY_LANGUAGE = {
    "de": _parted(
        """Dazu habe ich nichts gefunden. | Nichts gefunden von {}. | {} weiteren | oder
        | Keine eigene Meinung gefunden. | Außerdem | Vorher | Hörensagen | Widersprechendes Hörensagen
        | {} sagt | reagierte mit {emoji} auf „{quote}“ von {name} | korrigiert von {} | nicht mehr dabei
        | Entschieden | Teamregel | Team | Dafür | Dagegen | Andere Meinungen
        | Nur Reaktionen oder Hörensagen | und {} weitere"""
    ),
    "es": _parted(
        """No he encontrado nada sobre eso. | No he encontrado nada de {}. | otras {} personas | ni
        | No he encontrado una opinión propia. | Además | Antes | De oídas | De oídas, en contradicción
        | {} dice | reaccionó con {emoji} a «{quote}» de {name} | corregido por {} | ya no está | Decidido
        | Norma del equipo | Equipo | A favor | En contra | Otras opiniones | Solo reacciones o de oídas
        | y {} más"""
    ),
    "fr": _parted(
        """Je n'ai rien trouvé à ce sujet. | Rien trouvé de {}. | {} autres | ni
        | Aucun avis personnel trouvé. | Aussi | Avant | Ouï-dire | Ouï-dire contradictoire | {} dit
        | a réagi par {emoji} à « {quote} » de {name} | corrigé par {} | a quitté l'équipe | Décidé
        | Règle d'équipe | Équipe | Pour | Contre | Autres avis | Réactions ou ouï-dire seulement
        | et {} autres"""
    ),
    "it": _parted(
        """Non ho trovato nulla in merito. | Nulla trovato da {}. | altre {} persone | o
        | Nessuna opinione propria trovata. | Inoltre | Prima | Per sentito dire
        | Per sentito dire, in contrasto | {} dice | ha reagito con {emoji} a «{quote}» di {name}
        | corretto da {} | non è più nel team | Deciso | Regola del team | Team | A favore | Contro
        | Altre opinioni | Solo reazioni o sentito dire | e altri {}"""
    ),
    "nl": _parted(
        """Daarover heb ik niets gevonden. | Niets gevonden van {}. | {} anderen | of
        | Geen eigen mening gevonden. | Ook | Eerder | Van horen zeggen | Van horen zeggen, tegenstrijdig
        | {} zegt | reageerde met {emoji} op “{quote}” van {name} | gecorrigeerd door {} | vertrokken
        | Besloten | Teamregel | Team | Voor | Tegen | Andere meningen
        | Alleen reacties of van horen zeggen | en nog {}"""
    ),
    "pt": _parted(
        """Não encontrei nada sobre isso. | Nada encontrado de {}. | outras {} pessoas | nem
        | Nenhuma opinião própria encontrada. | Também | Antes | Relato de terceiros
        | Relato de terceiros, em conflito | {} diz | reagiu com {emoji} a “{quote}” de {name}
        | corrigido por {} | saiu | Decidido | Regra da equipe | Equipe | A favor | Contra | Outras opiniões
        | Só reações ou relatos | e mais {}"""
    ),
    "ja": _parted(
        """それについては何も見つかりませんでした。 | {} の発言は見つかりませんでした。 | ほか{}人 | と
        | 本人の意見は見つかりませんでした。 | ほかに | 以前 | 伝聞 | 本人と食い違う伝聞 | {} によると
        | {name} の「{quote}」に {emoji} でリアクション | {} が訂正 | 退出済み | 決定 | チームのルール
        | チーム | 賛成 | 反対 | その他の意見 | リアクションまたは伝聞のみ | ほか{}人"""
    ),
    "ko": _parted(
        """그에 대해서는 찾지 못했습니다. | {}의 발언은 찾지 못했습니다. | 그 외 {}명 | 및
        | 본인의 의견은 찾지 못했습니다. | 또한 | 이전 | 전언 | 상충하는 전언 | {}에 따르면
        | {name}의 “{quote}”에 {emoji} 반응 | {} 정정 | 떠남 | 결정 | 팀 규칙 | 팀 | 찬성 | 반대
        | 기타 의견 | 반응 또는 전언만 | 외 {}명"""
    ),
    "zh": _parted(
        """没有找到相关内容。 | 没有找到 {} 的发言。 | 其他{}人 | 和 | 没有找到本人的看法。 | 另外 | 此前
        | 转述 | 与本人说法不符的转述 | {} 说 | 对 {name} 的“{quote}”回应了 {emoji} | 由 {} 更正 | 已离开
        | 已决定 | 团队规则 | 团队 | 赞成 | 反对 | 其他看法 | 仅有回应或转述 | 以及另外{}人"""
    ),
}


def phrases_in(language: str) -> Phrases:
    return BY_LANGUAGE.get(language, ENGLISH)
