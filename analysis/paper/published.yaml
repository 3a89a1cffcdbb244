# The values that the paper reports. A recomputed value "agrees" if it is within `tolerance`: one unit of the last
# printed digit or, for a stochastic method, its variation between runs. A `reason` explains a difference.
citation: >
  Ota K, Maloney LT (2024) Dissecting Bayes: Using influence measures to test normative use of
  probability density information derived from a sample. PLoS Comput Biol 20(5): e1011999.
  doi:10.1371/journal.pcbi.1011999 (CC BY)
values:
  "LLO gamma, 30 points, S": {value: 0.88, tolerance: 0.01, where: Fig 5A}
  "LLO p0, 30 points, S": {value: 0.76, tolerance: 0.01, where: Fig 5A}
  "LLO evidence ratio, 30 points, S": {value: 629, tolerance: 1, where: Fig 5A}
  "LLO gamma, 5 points, S": {value: 0.87, tolerance: 0.01, where: Fig 5A}
  "LLO p0, 5 points, S": {value: 0.72, tolerance: 0.01, where: Fig 5A}
  "LLO evidence ratio, 5 points, S": {value: 2.2, tolerance: 0.1, where: Fig 5A}
  "additivity b, 30 points": {value: 0.063, tolerance: 0.001, where: Fig 5B}
  "additivity evidence ratio, 30 points": {value: 1660, tolerance: 1, where: Fig 5B}
  "additivity b, 5 points": {value: 0.072, tolerance: 0.001, where: Fig 5B}
  "additivity evidence ratio, 5 points": {value: 9336, tolerance: 1, where: Fig 5B}
  "repetition f": {value: 1.54, tolerance: 0.01, where: S1 Fig}
  "repetition df": {value: 2.6, tolerance: 0.1, where: S1 Fig}
  "repetition df_error": {value: 40.9, tolerance: 0.1, where: S1 Fig}
  "repetition p": {value: 0.22, tolerance: 0.01, where: S1 Fig}
  "repetition eta_squared": {value: 0.00, tolerance: 0.01, where: S1 Fig}

  "aiming p_penalty_only": {value: 0.002, tolerance: 0.001, where: Fig 6A,
    reason: "Integration gives 0.005, and the paper's own 87.31 points need that value."}
  "aiming p_both": {value: 0.035, tolerance: 0.001, where: Fig 6A}
  "aiming p_reward_only": {value: 0.879, tolerance: 0.001, where: Fig 6A}
  "aiming p_neither": {value: 0.084, tolerance: 0.001, where: Fig 6A, reason: &follows "Follows from the difference in p_penalty_only."}
  "aiming best_points": {value: 87.31, tolerance: 0.01, where: Fig 6A}
  "aiming seen_penalty_only": {value: 0.005, tolerance: 0.001, where: Fig 6A, reason: *follows}
  "aiming seen_both": {value: 0.058, tolerance: 0.001, where: Fig 6A}
  "aiming seen_reward_only": {value: 0.868, tolerance: 0.001, where: Fig 6A}
  "aiming seen_neither": {value: 0.123, tolerance: 0.001, where: Fig 6A, reason: *follows}
  "aiming believed_points": {value: 85.64, tolerance: 0.01, where: Fig 6A,
    reason: &believed "The gap is as small as rounding γ and p0 makes. This is the gain that the observer believes in; see true_points."}
  "aiming believed loss %": {value: 1.91, tolerance: 0.01, where: Fig 6A, reason: *believed}
  "choice p_target": {value: 0.534, tolerance: 0.001, where: Fig 6B}
  "choice seen_double": {value: 0.597, tolerance: 0.001, where: Fig 6B}
  "choice seen_single": {value: 0.564, tolerance: 0.001, where: Fig 6B}
  "choice single_width_mm": {value: 4.453, tolerance: 0.001, where: Fig 6B}
  "choice objective_match_width_mm": {value: 5.107, tolerance: 0.001, where: Fig 6B}
  "choice objective widening %": {value: 14.7, tolerance: 0.1, where: Fig 6B}

  "set_point_mm ANOVA, penalty: f": {value: 42.68, tolerance: 0.01, where: S7A Fig}
  "set_point_mm ANOVA, penalty: p": {value: 0.001, tolerance: 0.001, where: S7A Fig}
  "set_point_mm ANOVA, penalty: eta_squared": {value: 0.52, tolerance: 0.01, where: S7A Fig}
  "set_point_mm ANOVA, n_points: f": {value: 53.08, tolerance: 0.01, where: S7A Fig}
  "set_point_mm ANOVA, n_points: p": {value: 0.001, tolerance: 0.001, where: S7A Fig}
  "set_point_mm ANOVA, n_points: eta_squared": {value: 0.20, tolerance: 0.01, where: S7A Fig}
  "set_point_mm ANOVA, n_points × penalty: f": {value: 0.99, tolerance: 0.01, where: S7A Fig}
  "set_point_mm ANOVA, n_points × penalty: p": {value: 0.34, tolerance: 0.01, where: S7A Fig}
  "set_point_mm ANOVA, n_points × penalty: eta_squared": {value: 0.001, tolerance: 0.001, where: S7A Fig}
  "efficiency %, mean": {value: 82.7, tolerance: 0.1, where: S7B Fig}
  "efficiency %, 30 points, 0": {value: 95.7, tolerance: 0.1, where: S7B Fig}
  "efficiency %, 5 points, -500": {value: 57.0, tolerance: 0.1, where: S7B Fig}
  "conditions scoring below the ideal": {value: 3, tolerance: 0, where: S7B Fig}
  "smallest t among them": {value: 3.25, tolerance: 0.01, where: S7B Fig,
    reason: "The paper used stored expected scores, which lie about 0.03 points above recomputed ones."}
  "largest p among them": {value: 0.005, tolerance: 0.001, where: S7B Fig}
  "smallest d among them": {value: 1.15, tolerance: 0.01, where: S7B Fig}
  "penalty_trials ANOVA, penalty: f": {value: 91.78, tolerance: 0.01, where: S7C Fig,
    reason: "91.78 is this effect's sum of squares. The effect is significant either way."}
  "penalty_trials ANOVA, penalty: p": {value: 0.001, tolerance: 0.001, where: S7C Fig}
  "penalty_trials ANOVA, penalty: eta_squared": {value: 0.20, tolerance: 0.01, where: S7C Fig}
  "penalty_trials ANOVA, n_points: f": {value: 22.73, tolerance: 0.01, where: S7C Fig}
  "penalty_trials ANOVA, n_points: p": {value: 0.001, tolerance: 0.001, where: S7C Fig}
  "penalty_trials ANOVA, n_points: eta_squared": {value: 0.30, tolerance: 0.01, where: S7C Fig}
  "bonus mean": {value: 9.7, tolerance: 0.1, where: Methods,
    reason: "The logged scores give this at 75 cents per 1000 points. The range agrees; we do not know why the mean does not."}
  "bonus min": {value: 4.3, tolerance: 0.1, where: Methods}
  "bonus max": {value: 11.7, tolerance: 0.1, where: Methods}

  # Fig 8 prints no numbers. These are the results that the authors stored with their data.
  "highest point's influence, 30 points, 0, as published": {value: -0.197, tolerance: 0.04, where: Fig 8A (stored)}
  "highest point's influence, 30 points, -500, as published": {value: -0.219, tolerance: 0.04, where: Fig 8A (stored)}
  "highest point's influence, 5 points, 0, as published": {value: -0.406, tolerance: 0.04, where: Fig 8A (stored)}
  "highest point's influence, 5 points, -500, as published": {value: -0.498, tolerance: 0.04, where: Fig 8A (stored)}
  "highest point's normative influence, 30 points, 0, as published": {value: -0.060, tolerance: 0.005, where: Fig 8A (stored)}
  "highest point's normative influence, 30 points, -500, as published": {value: -0.106, tolerance: 0.005, where: Fig 8A (stored)}
  "highest point's normative influence, 5 points, 0, as published": {value: -0.115, tolerance: 0.005, where: Fig 8A (stored)}
  "highest point's normative influence, 5 points, -500, as published": {value: -0.227, tolerance: 0.005, where: Fig 8A (stored)}

  "Max-Point boundary mean, 0": {value: 179.0, tolerance: 0.1, where: Fig 9}
  "Max-Point boundary std, 0": {value: 7.3, tolerance: 0.1, where: Fig 9}
  "Max-Point boundary mean, -500": {value: 168.7, tolerance: 0.1, where: Fig 9}
  "Max-Point boundary std, -500": {value: 9.6, tolerance: 0.1, where: Fig 9}
  "aicc of max_point, as published": {value: 549.3, tolerance: 0.1, where: Fig 9B}
  "bic of max_point, as published": {value: 551.1, tolerance: 0.1, where: Fig 9B}
  "aicc of normative_published, as published": {value: 586.2, tolerance: 0.1, where: Fig 9B,
    reason: &higher "The paper used stored set points that lie 0.5 mm above recomputed ones."}
  "bic of normative_published, as published": {value: 586.2, tolerance: 0.1, where: Fig 9B, reason: *higher}
  "evidence ratio of max_point, as published": {value: 1.2e12, tolerance: 0.1e12, where: Fig 9B, reason: *higher}
