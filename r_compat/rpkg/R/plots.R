# Pictures in base graphics. Blue is what was chosen.

BLUE <- "#1f5fa8"
GREY <- "#a9b0b8"
ORANGE <- "#d9730d"
ROWS <- 30

plot.pyvarsel_selection <- function(x, kind = NULL, ...) {
  no_more(...)
  pictures <- without_null(list(
    scores = if (nrow(x$scores)) plot_scores,
    r2 = if ("r2" %in% names(x$path)) plot_r2,
    path = if (x$penalised) plot_lambda else plot_path,
    coef = plot_coefficients
  ))
  if (!is.null(kind)) {
    pictures <- pictures[match.arg(kind, names(pictures), several.ok = TRUE)]
  }
  if (length(pictures) > 1) {
    old <- par(mfrow = c(if (length(pictures) > 2) 2 else 1, 2))
    on.exit(par(old))
  }
  for (draw in pictures) {
    draw(x)
  }
  invisible(x)
}

plot.pyvarsel_stability <- function(x, ...) {
  no_more(...)
  shown <- utils::head(sort(x$frequency[x$frequency > 0], decreasing = TRUE), ROWS)
  by_name(
    shown,
    names(shown),
    "Stability",
    "share of half-samples",
    c(0, 1),
    shown >= x$threshold,
    function() {
      abline(v = x$threshold, col = ORANGE, lty = 2)
    }
  )
  invisible(x)
}

# A point for each name, from the top down. `more` draws on the same axes.
by_name <- function(
  values,
  names,
  title,
  xlab,
  span = values,
  chosen = TRUE,
  more = function() NULL
) {
  if (!any(is.finite(values))) {
    plot.new()
    title(title)
    return(text(0.5, 0.5, "Nothing to show"))
  }
  names <- shortened(names, 24)
  size <- min(0.9, par("pin")[2] / par("csi") / length(names))
  room <- min(max(strwidth(names, "inches", cex = size)) + 0.3, par("fin")[1] / 2)
  old <- par("mar")
  on.exit(par(mar = old))
  par(mai = replace(par("mai"), 2, room))
  rows <- seq_along(values)
  plot(
    values,
    rows,
    xlim = range(span, finite = TRUE),
    ylim = c(length(rows) + 0.5, 0.5),
    yaxt = "n",
    pch = 19,
    col = ifelse(chosen, BLUE, GREY),
    main = title,
    xlab = xlab,
    ylab = "",
    panel.first = abline(h = rows, col = "grey92")
  )
  axis(2, rows, names, las = 1, tick = FALSE, cex.axis = size, gap.axis = -1)
  more()
}

plot_scores <- function(fit) {
  chosen <- fit$scores$term %in% fit$selected
  shown <- sort(utils::head(order(!chosen), ROWS))
  scores <- fit$scores[shown, ]
  by_name(
    scores$score,
    scores$term,
    "Screening scores",
    "score alone",
    c(0, scores$score),
    chosen[shown]
  )
}

plot_path <- function(fit) {
  path <- utils::tail(fit$path, ROWS)
  # Screening and each round have a criterion of their own, and all that follows shares one.
  stages <- if (is.null(path$stage)) character(nrow(path)) else path$stage
  stages[!grepl("^(screening|round.*|search|)$", stages)] <- "descent"
  signed <- function(sign, names) ifelse(nzchar(names), paste(sign, names), "")
  moves <- path[["Step"]]
  if (is.null(moves)) {
    moves <- trimws(paste(signed("+", path$entered), signed("-", path$left)))
  }
  moves <- ifelse(nzchar(moves), moves, paste(stages, "starts"))
  values <- path[[fit$criterion]]
  if (!is.null(path$EBIC)) {
    values <- ifelse(is.na(values), path$EBIC, values)
  }
  label <- fit$criterion
  if (anyDuplicated(stages) && length(unique(stages)) > 1) {
    values <- values - ave(values, stages, FUN = min)
    label <- paste(label, "above its stage's lowest")
  }
  by_name(values, sub("^ starts$", "start", moves), "Path", label, more = function() {
    for (rows in split(seq_along(values), stages)) {
      lines(values[rows], rows, col = BLUE)
    }
  })
}

plot_r2 <- function(fit) {
  best <- tapply(fit$path$r2, fit$path$size, max)
  plot(
    as.numeric(names(best)),
    best,
    type = "o",
    pch = 19,
    col = BLUE,
    main = "Explained variation",
    xlab = "terms",
    ylab = expression(r^2)
  )
  abline(v = length(fit$selected), col = ORANGE, lty = 2)
}

plot_lambda <- function(fit) {
  path <- fit$path
  values <- path[[fit$criterion]]
  reach <- if (is.null(path$cvsd)) 0 else path$cvsd
  plot(
    path$lambda,
    values,
    log = if (all(path$lambda > 0)) "x" else "",
    ylim = range(values - reach, values + reach),
    pch = 20,
    col = BLUE,
    main = "Path",
    xlab = "lambda",
    ylab = fit$criterion,
    panel.first = segments(path$lambda, values - reach, y1 = values + reach, col = GREY)
  )
  abline(v = fit$details$lambda, col = ORANGE, lty = 2)
}

# Each coefficient times its column's standard deviation, so that they share an axis.
plot_coefficients <- function(fit) {
  spread <- vapply(seq_len(ncol(fit$refit$x)), function(j) sd(fit$refit$x[, j]), 0)
  spread <- rep_len(c(if (fit$intercept) NA, spread), length(fit$coef))
  slopes <- which(!is.na(spread))
  spread <- spread[slopes]
  effects <- estimates(fit)[slopes] * spread
  shown <- sort(utils::head(order(-abs(effects)), ROWS))
  bounds <- cbind(effects, effects)
  if (!fit$penalised && length(slopes)) {
    bounds <- confint(fit, slopes, method = if (length(slopes) > ROWS) "t") * spread
  }
  bounds <- bounds[shown, , drop = FALSE]
  label <- if (fit$penalised) "per standard deviation" else "per standard deviation, 95% interval"
  by_name(
    effects[shown],
    names(effects)[shown],
    "Coefficients",
    label,
    c(0, effects, bounds),
    more = function() {
      edges <- par("usr")
      abline(v = 0, col = "grey30")
      segments(
        pmax(bounds[, 1], edges[1]),
        seq_along(shown),
        pmin(bounds[, 2], edges[2]),
        col = BLUE
      )
    }
  )
}
