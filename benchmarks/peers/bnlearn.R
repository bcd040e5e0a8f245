# bnlearn. A job prints its median time, and then the lines of an answer to check.
suppressMessages(library(bnlearn))

timed <- function(work) {
  times <- c()
  while (length(times) < 2 || sum(times[-1]) < 1) {
    start <- Sys.time()
    result <- work()
    times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
    if (times[1] > 10) break
  }
  cat(if (length(times) == 1) times else median(times[-1]), "\n")
  result
}

# With all of the network's states, since a sample may miss a rare one.
read_cases <- function(path) {
  cases <- read.csv(path, colClasses = "character", na.strings = "", check.names = FALSE)
  for (name in names(cases)) {
    cases[[name]] <- factor(cases[[name]], levels = dimnames(network[[name]]$prob)[[1]])
  }
  cases
}

arguments <- commandArgs(trailingOnly = TRUE)
job <- arguments[1]
network <- read.bif(arguments[2])

if (job == "sample") {
  cases <- timed(function() rbn(network, as.integer(arguments[3])))
  cat(sapply(cases, function(column) mean(as.integer(column) == 1)), sep = "\n")
} else if (job == "fit") {
  cases <- read_cases(arguments[3])
  graph <- bn.net(network)
  fitted <- timed(function() bn.fit(graph, cases))
  cat(format(sort(as.vector(fitted[[arguments[4]]]$prob)), digits = 17), sep = "\n")
} else if (job == "hill_climbing") {
  cases <- read_cases(arguments[3])
  graph <- timed(function() hc(cases, score = "bic"))
  cat(paste(arcs(graph)[, 1], arcs(graph)[, 2]), sep = "\n")
} else if (job == "judge") {
  # The BIC of a graph given as arcs, that of the true graph, and the distance between them.
  cases <- read_cases(arguments[3])
  graph <- empty.graph(nodes(network))
  arcs(graph) <- as.matrix(read.table(arguments[4], colClasses = "character"))
  truth <- bn.net(network)
  scores <- c(score(graph, cases, type = "bic"), score(truth, cases, type = "bic"))
  cat(0, format(scores, digits = 15), shd(graph, truth), sep = "\n")
}
