% Files and folders, named as on Windows.

function name = located__(name, purpose)
  % `purpose` is 'read', 'text' (a UTF-8 copy if need be), 'write' or 'remove'.
  name = plain__(name);
  if ischar(name) && rows(name) == 1 && (strcmp(purpose, 'text') || ~(isfile(name) || isfolder(name)))
    name = call__('locate', pwd(), name, purpose);
  end
end

function results = with_path__(name, count, given, purpose)
  if ~isempty(given), given{1} = located__(given{1}, purpose); end
  results = results_of__(name, count, plain__(given));
end

function results = reading__(name, count, given)
  results = with_path__(name, count, given, 'read');
end

function results = reading_text__(name, count, given)
  results = with_path__(name, count, given, 'text');
end

function results = writing__(name, count, given)
  results = with_path__(name, count, given, 'write');
end

function results = removing__(name, count, given)
  results = with_path__(name, count, given, 'remove');
end

function results = copying__(name, count, given)
  if numel(given) > 1, given{2} = located__(given{2}, 'write'); end
  results = with_path__(name, count, given, 'remove');
end

function results = in_folder__(name, count, given)
  % A function of Python's that needs to know the working folder.
  results = service__(name, count, [{pwd()}, given]);
end

function name = existing_name__(name)
  name = plain__(name);
  if ~isvarname(name), name = located__(name, 'read'); end
end

function varargout = fopen(varargin)
  varargin = plain__(varargin);
  if ischar(varargin{1}) && ~strcmp(varargin{1}, 'all')
    if nargin > 1 && ~any(strcmp(varargin{2}, {'r', 'rt', 'rb'}))
      varargin{1} = located__(varargin{1}, 'write');
    elseif nargin < 4 && ~isempty(regexpi(varargin{1}, '\.(txt|csv|tsv)$'))
      varargin{1} = located__(varargin{1}, 'text');
    else
      varargin{1} = located__(varargin{1}, 'read');
    end
  end
  [varargout{1:max(1, nargout)}] = builtin('fopen', varargin{:});
end

function status = fclose(which)
  if strcmp(plain__(which), 'all'), which = builtin('fopen', 'all'); end
  close_files__(which);
  if nargout > 0, status = 0; end
end

function close_files__(streams)
  % Octave drops what it cannot write without a word.
  for stream = streams(:)'
    [name, mode] = fopen(stream);
    is_written = stream > 2 && any(ismember(mode, 'wa'));
    position = 0;
    if is_written, position = ftell(stream); end
    failed = is_written && fflush(stream) ~= 0;
    fclose(stream);
    [about, is_gone] = stat(name);
    if failed || (is_written && ~is_gone && S_ISREG(about.mode) && about.size < position)
      error('%s: could not be written in full; is the disk full?', name);
    end
  end
end

function imwrite(varargin)
  varargin = plain__(varargin);
  at = find(cellfun('ischar', varargin), 1);
  varargin{at} = located__(varargin{at}, 'write');
  octave__('imwrite', varargin{:});
end

function [folder, name, suffix] = fileparts(file)
  if ischar(file), file = strrep(file, '\', '/'); end
  [folder, name, suffix] = octave__('fileparts', file);
end

function varargout = dir(pattern)
  if nargin == 0, pattern = '.'; end
  pattern = located__(pattern, 'read');
  [folder, name, suffix] = octave__('fileparts', pattern);
  if nargout == 0 || ~any([name suffix] == '*') || any(folder == '*')
    [varargout{1:nargout}] = octave__('dir', pattern);
    return
  end
  listing = octave__('dir', [folder, '.'(isempty(folder))]);
  matches = regexpi({listing.name}, ['^' strrep(regexptranslate('escape', [name suffix]), '\*', '.*') '$'], 'once');
  varargout = {listing(~cellfun('isempty', matches))};
end

function varargout = importdata(file, varargin)
  file = located__(file, 'read');
  [~, ~, suffix] = octave__('fileparts', lower(file));
  if any(strcmp(suffix, {'.xls', '.xlsx'}))
    [numbers, texts] = xlsread(file);
    varargout = {numbers};
    if ~isempty(texts), varargout = {struct('data', numbers, 'textdata', {texts})}; end
  elseif strcmp(suffix, '.mat')
    varargout = {loaded__(file, {})};
    if numfields(varargout{1}) == 1, varargout = struct2cell(varargout{1}); end
  else
    if any(strcmp(suffix, {'.txt', '.csv', '.dat', '.tsv'})), file = located__(file, 'text'); end
    [varargout{1:max(1, nargout)}] = octave__('importdata', file, plain__(varargin){:});
  end
end

function previous = cd(folder)
  if nargout > 0, previous = pwd(); end
  if nargin > 0
    builtin('cd', located__(folder, 'read'));
    follow_path__();
  elseif nargout == 0
    disp(pwd());
  end
end

function addpath(varargin)
  varargin = plain__(varargin);
  is_option = ~cellfun(@(value) ischar(value) && ~strncmp(value, '-', 1), varargin);
  add_folders__(listed_folders__(varargin(~is_option)), varargin(is_option));
end

function add_folders__(folders, options)
  if isempty(folders), return; end
  addpath(folders{:}, options{:});
  if any(strcmp(options, '-end'))
    setting__('added', [setting__('added'), folders]);
  else
    setting__('added', [folders, setting__('added')]);
  end
  follow_path__();
end

function rmpath(varargin)
  folders = listed_folders__(plain__(varargin));
  builtin('rmpath', folders{:});
  setting__('added', setdiff(setting__('added'), folders, 'stable'));
  follow_path__();
end

function list = path(varargin)
  if nargin > 0
    add_folders__(setdiff(listed_folders__(plain__(varargin)), strsplit(builtin('path'), pathsep()), 'stable'), {'-end'});
  end
  if nargout > 0 || nargin == 0, list = builtin('path'); end
end

function rehash(varargin)
  follow_path__();
end

function folders = listed_folders__(lists)
  folders = regexp(strjoin(lists, ';'), '([A-Za-z]:[\\/])?[^;:]+', 'match');
  folders = cellfun(@(folder) make_absolute_filename(located__(folder, 'read')), folders, 'UniformOutput', false);
end

function run(file)
  [entry, folder] = call__('add_script', pwd(), plain__(file));
  previous = pwd();
  builtin('cd', folder);
  unwind_protect
    follow_path__();
    evalin('caller', entry);
  unwind_protect_cleanup
    if strcmp(pwd(), folder), builtin('cd', previous); end
    follow_path__();
  end_unwind_protect
end
