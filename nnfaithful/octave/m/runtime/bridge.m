% Starting up, running a command, and calling Python.

function value = setting__(name, value)
  % State that outlives `clear all`.
  persistent settings = struct();
  mlock();
  if nargin > 1
    settings.(name) = value;
  else
    value = settings.(name);
  end
end

function start__(folder, windows, added)
  __mfile_encoding__('utf-8');
  more('off');
  missing_function_hook('');
  page_output_immediately(true);
  crash_dumps_octave_core(false);
  sigterm_dumps_octave_core(false);
  sighup_dumps_octave_core(false);
  confirm_recursive_rmdir(false);
  beep_on_error(false);
  max_recursion_depth(1000);
  optimize_diagonal_matrix(false);
  optimize_permutation_matrix(false);
  print_empty_dimensions(false);
  struct_levels_to_print(1);
  warning('off', 'backtrace');
  for id = {'shadowed-function', 'function-name-clash', 'possible-matlab-short-circuit', 'data-file-in-path', ...
            'legacy-function', 'deprecated-function', 'gnuplot-graphics', 'num-to-str', 'future-time-stamp', ...
            'possible-matlab-short-circuit-operator', 'missing-glyph', 'substituted-glyph'}
    warning('off', ['Octave:' id{1}]);
  end
  setting__('usual_warnings', warning());
  setting__('folder', folder);
  setting__('windows', windows);
  setting__('notes', {});
  setting__('added', added);
  if ~isempty(added), addpath(added{:}); end
  setting__('legacy_stream', false);
  addpath([folder '/back'], '-end');
  setting__('is_seeded', false);
  if ~windows
    hide_figures__();
  end
end

function reply = ask__(request)
  persistent to = -1;
  persistent from folder ticket
  if to < 0 || ~strcmp(fopen(to), [folder '/request'])
    mlock();
    folder = setting__('folder');
    if isempty(ticket), ticket = 0; end
    to = fopen([folder '/request'], 'w');
    from = fopen([folder '/ready'], 'r');
  end
  % The ticket tells this call's answer from that to a call which was interrupted.
  ticket = mod(ticket + 1, 256);
  data = save('-binary', '-', 'request');
  fflush(stdout);
  fwrite(to, [sprintf('%13d%3d', numel(data), ticket), data]);
  fflush(to);
  do
    answer = fread(from, 1);
    if isempty(answer), exit(1); end
  until answer == ticket
  reply = load('-binary', [folder '/reply']);
  if isfield(reply, 'failure')
    error('nnfaithful:error', '%s', reply.failure);
  end
end

function results = service__(name, count, given)
  results = ask__({name, count, given}).results;
end

function varargout = call__(name, varargin)
  varargout = ask__({name, nargout, varargin}).results;
end

function results = toolbox__(name, count, given)
  % The generator's state travels with the call, so that the script and the toolbox share one stream.
  reply = ask__({name, count, given, builtin('rand', 'twister')});
  if isfield(reply, 'twister')
    builtin('rand', 'twister', reply.twister);
  end
  results = reply.results;
end

function execute__(entry)
  outcome = {'interrupted'};
  unwind_protect
    try
      if ~setting__('is_seeded'), reseed__('rng', {'default'}); end
      follow_path__();
      evalin('base', entry);
      outcome = {'done'};
    catch failure
      outcome = {'failed', failure.message, {failure.stack.file}, [failure.stack.line]};
    end
  unwind_protect_cleanup
    call__('finished', outcome{:});
  end_unwind_protect
end

function follow_path__()
  [change, wants_images] = call__('look_in', [{pwd()}, setting__('added')]);
  look_again__(change);
  if wants_images && ~exist('imresize') && ~isempty(pkg('list', 'image')), pkg('load', 'image'); end
end

function look_again__(change)
  if isempty(change), return; end
  mirror = [setting__('folder') '/mirror'];
  if any(strcmp(strsplit(path(), pathsep()), mirror)), rmpath(mirror); end
  % Private functions cannot be forgotten one by one.
  if strcmp(change, 'replaced'), clear('-functions'); end
  addpath(mirror, '-end');
end

function finish__(status)
  save_figures__(allchild(0));
  diary('off');
  close_files__(fopen('all'));
  call__('finished', 'exited', status);
  % Python now ends this process. Returning would run whatever follows the script's exit.
  while true, builtin('pause', 1); end
end

function note__(message)
  % Said once in a run, and whether or not the script has turned warnings off.
  notes = setting__('notes');
  if ~any(strcmp(notes, message))
    setting__('notes', [notes, {message}]);
    call__('note', message);
  end
end

function varargout = octave__(name, varargin)
  % Octave's own function: from here the overrides are out of sight.
  [varargout{1:nargout}] = feval(name, varargin{:});
end

function results = results_of__(name, count, given)
  results = cell(1, count);
  [results{1:count}] = feval(name, given{:});
end

function results = ignored__(name, count, given)
  % A function that only works MATLAB's desktop.
  results = cell(1, count);
end
