# The estimation task alone, without feedback, in German and paid in euros.
extends: paper
tasks: [estimation]

estimation:
  n_points: [12]
  probabilities: [0.05, 0.2, 0.35, 0.5, 0.65, 0.8, 0.95]
  repetitions: 6
  blocks_per_condition: 2
  feedback: false

payment:
  currency: "€"

text:
  welcome: Willkommen! Sie antworten mit dem Stift und können jederzeit abbrechen.
  estimation_instructions: |
    Sie sehen {estimation_points} weiße Punkte aus einer verborgenen Wolke. Zwei Dreiecke zeigen die Höhe ihrer Mitte. Dann erscheinen zwei grüne Linien.

    Wie wahrscheinlich fällt ein weiterer Punkt derselben Wolke zwischen die Linien? Bewegen Sie den Stift nach links oder rechts und drücken Sie zum Bestätigen.
  practice: "Übung: {trials} Durchgänge, die nicht zählen."
  first_block: "Jetzt beginnt Block {block} von {blocks}: {trials} Durchgänge."
  next_block: "Kurze Pause. Danach folgt Block {block} von {blocks}."
  resumed: Willkommen zurück. Es geht an derselben Stelle weiter.
  continue_prompt: Zum Fortfahren drücken
  estimation_question: Wahrscheinlichkeit, dass ein neuer Punkt zwischen die Linien fällt
  practice_label: ÜBUNG
  paused: "Pause. Versuchsleitung: weiter mit P."
  focus_lost: Ein anderes Fenster kam nach vorn. Bitte zuerst hier klicken.
  confirm_quit: "Sitzung beenden? Y = beenden, N = weiter"
  cannot_save: "Bitte rufen Sie die Versuchsleitung. Speichern nicht möglich: {cause}. Weiter mit Enter."
  closing: Das war alles. Vielen Dank!
  closing_prompt: Bitte rufen Sie die Versuchsleitung (Enter schließt diese Seite)
  money: "{value} {currency}"
  either: oder
  decimal_mark: ","
