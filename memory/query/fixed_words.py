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
    corrected_by: str
    has_left: str
    decided: str
    team_rule: str
    team: str
    for_: str
    against: str
    other_views: str
    more: str
    reactions: str
    tally: str
    with_: str
    taken_as: str
    first: str
    then: str
    unconfirmed: str
    nearest: str
    context: str
    passed_on: str


def _parted(text: str) -> Phrases:
    return Phrases(*(phrase.strip() for phrase in text.split("|")))


ENGLISH = _parted(
    """I found nothing on that. | Nothing found from {}. | {} others | or | No view of their own found.
    | Also | Before | Hearsay | Conflicting hearsay | {} says | corrected by {} | has left | Decided
    | Team rule | Team | For | Against | Other views | and {} more | Reactions and polls | Tally | With {}
    | On {name}'s “{quote}” | First | Then
    | I found no word on it from {}. | Nearest, but not an answer | context
    | Passed on, and not their own words"""
)
# Advice is given only in English. The words are the same whether nothing was found or someone turned it off.
NOTHING_TO_GO_ON = "I have nothing to go on for {}, so ask them."
UNSURE = "I am not sure that this answers it."  # The reader, which says so, knows only English.
BY_LANGUAGE = {
    "de": _parted(
        """Dazu habe ich nichts gefunden. | Nichts gefunden von {}. | {} weiteren | oder
        | Keine eigene Meinung gefunden. | Außerdem | Vorher | Hörensagen | Widersprechendes Hörensagen
        | {} sagt | korrigiert von {} | nicht mehr dabei | Entschieden | Teamregel | Team | Dafür
        | Dagegen | Andere Meinungen | und {} weitere | Reaktionen und Umfragen | Stand | Wie {}
        | Zu „{quote}“ von {name} | Zuerst | Dann
        | Von {} selbst habe ich dazu nichts gefunden. | Am nächsten, aber keine Antwort | Kontext
        | Weitergeleitet, keine eigenen Worte"""
    ),
    "es": _parted(
        """No he encontrado nada sobre eso. | No he encontrado nada de {}. | otras {} personas | ni
        | No he encontrado una opinión propia. | Además | Antes | De oídas | De oídas, en contradicción
        | {} dice | corregido por {} | ya no está | Decidido | Norma del equipo | Equipo | A favor
        | En contra | Otras opiniones | y {} más | Reacciones y encuestas | Recuento | Con {}
        | Sobre “{quote}” de {name} | Primero | Luego
        | No he encontrado confirmación de {}. | Lo más cercano, pero no es una respuesta | contexto
        | Reenviado, no son sus palabras"""
    ),
    "fr": _parted(
        """Je n'ai rien trouvé à ce sujet. | Rien trouvé de {}. | {} autres | ni
        | Aucun avis personnel trouvé. | Aussi | Avant | Ouï-dire | Ouï-dire contradictoire | {} dit
        | corrigé par {} | a quitté l'équipe | Décidé | Règle d'équipe | Équipe | Pour | Contre
        | Autres avis | et {} autres | Réactions et sondages | Décompte | Avec {}
        | Sur « {quote} » de {name} | D'abord | Puis
        | Je n'ai rien trouvé de {} à ce sujet. | Au plus près, sans être une réponse | contexte
        | Transmis, ce ne sont pas ses mots"""
    ),
    "it": _parted(
        """Non ho trovato nulla in merito. | Nulla trovato da {}. | altre {} persone | o
        | Nessuna opinione propria trovata. | Inoltre | Prima | Per sentito dire
        | Per sentito dire, in contrasto | {} dice | corretto da {} | non è più nel team | Deciso
        | Regola del team | Team | A favore | Contro | Altre opinioni | e altri {} | Reazioni e sondaggi
        | Conteggio | Con {} | Su “{quote}” di {name} | Prima | Poi
        | Non ho trovato conferma da {}. | I più vicini, ma non una risposta | contesto
        | Inoltrato, non sono parole sue"""
    ),
    "nl": _parted(
        """Daarover heb ik niets gevonden. | Niets gevonden van {}. | {} anderen | of
        | Geen eigen mening gevonden. | Ook | Eerder | Van horen zeggen | Van horen zeggen, tegenstrijdig
        | {} zegt | gecorrigeerd door {} | vertrokken | Besloten | Teamregel | Team | Voor | Tegen
        | Andere meningen | en nog {} | Reacties en peilingen | Stand | Met {} | Over “{quote}” van {name}
        | Eerst | Daarna | Van {} zelf heb ik hierover niets gevonden.
        | Het dichtst in de buurt, maar geen antwoord | context
        | Doorgestuurd, geen eigen woorden"""
    ),
    "pt": _parted(
        """Não encontrei nada sobre isso. | Nada encontrado de {}. | outras {} pessoas | nem
        | Nenhuma opinião própria encontrada. | Também | Antes | Relato de terceiros
        | Relato de terceiros, em conflito | {} diz | corrigido por {} | saiu | Decidido | Regra da equipe
        | Equipe | A favor | Contra | Outras opiniões | e mais {} | Reações e enquetes | Contagem | Com {}
        | Sobre “{quote}” de {name} | Primeiro | Depois
        | Não encontrei confirmação de {}. | O mais próximo, mas não é uma resposta | contexto
        | Encaminhado, não são palavras suas"""
    ),
    "ja": _parted(
        """それについては何も見つかりませんでした。 | {} の発言は見つかりませんでした。 | ほか{}人 | と
        | 本人の意見は見つかりませんでした。 | ほかに | 以前 | 伝聞 | 本人と食い違う伝聞 | {} によると
        | {} が訂正 | 退出済み | 決定 | チームのルール | チーム | 賛成 | 反対 | その他の意見 | ほか{}人
        | リアクションと投票 | 集計 | {} と同じ | {name} の「{quote}」について
        | 最初 | その後 | {} 本人の発言は見つかりませんでした。 | 近い発言（回答ではありません） | 文脈
        | 転送（本人の発言ではありません）"""
    ),
    "ko": _parted(
        """그에 대해서는 찾지 못했습니다. | {}의 발언은 찾지 못했습니다. | 그 외 {}명 | 및
        | 본인의 의견은 찾지 못했습니다. | 또한 | 이전 | 전언 | 상충하는 전언 | {}에 따르면 | {} 정정
        | 떠남 | 결정 | 팀 규칙 | 팀 | 찬성 | 반대 | 기타 의견 | 외 {}명 | 반응과 투표 | 집계 | {} 쪽
        | {name}의 “{quote}”에 대해 | 처음 | 그 후 | {} 본인의 발언은 찾지 못했습니다.
        | 가장 가깝지만 답은 아님 | 맥락
        | 전달됨, 본인의 말이 아님"""
    ),
    "zh": _parted(
        """没有找到相关内容。 | 没有找到 {} 的发言。 | 其他{}人 | 和 | 没有找到本人的看法。 | 另外 | 此前
        | 转述 | 与本人说法不符的转述 | {} 说 | 由 {} 更正 | 已离开 | 已决定 | 团队规则 | 团队 | 赞成
        | 反对 | 其他看法 | 以及另外{}人 | 回应和投票 | 统计 | 与 {} 相同 | 关于 {name} 的“{quote}”
        | 起初 | 后来 | 没有找到 {} 本人的说法。 | 最接近，但不是答案 | 上下文
        | 转发，并非本人的话"""
    ),
}


def phrases_in(language: str) -> Phrases:
    return BY_LANGUAGE.get(language, ENGLISH)
